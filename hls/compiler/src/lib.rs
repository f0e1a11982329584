//! The compiler's stages, in order.

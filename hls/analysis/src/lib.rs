//! Ranges, affine forms and dependences of the loop IR.

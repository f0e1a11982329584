//! The planner of on-chip memory.

//! Math functions that give the same bits on every instruction set.

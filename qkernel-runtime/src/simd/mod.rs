//! The op layer: the vector operations that generated code may call.

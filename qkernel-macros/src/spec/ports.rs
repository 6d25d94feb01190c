//! The ports of a combination: the one table of what its loops read and write, and in which order.

use super::combinations::Combination;
use super::kernel::Spec;
use super::operand::{Operand, Role};
use crate::dtype::{DType, F32};
use crate::ir::{Lane, Level};

/// One stream of values between a call and its loops.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Port {
    pub role: PortRole,
    /// The index of the operand that it comes from.
    pub operand: usize,
    pub dtype: DType,
    /// The length of an array. One element of the array is a channel.
    pub width: Option<usize>,
    /// Whether it is an input whose own dtype is narrower than this one, which a buffer holds.
    pub is_staged: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum PortRole {
    Input,
    Output,
    Reduced,
    Param,
    Table,
    Scale,
    ZeroPoint,
    /// The `round` policy of the call.
    Round,
    /// The ends of the call's `clamp` range, cut to the first result's dtype.
    Min,
    Max,
}

impl Port {
    pub fn channels(self) -> usize {
        self.width.unwrap_or(1)
    }

    /// Whether a program has a result for each of its channels.
    pub fn is_written(self) -> bool {
        matches!(self.role, PortRole::Output | PortRole::Reduced)
    }

    /// Whether the runtime widens its values, so that one loop serves many dtypes.
    pub fn is_widened(self) -> bool {
        self.level() == Level::Param && self.role != PortRole::Table
    }

    /// How a loop sees one channel.
    pub fn lane(self) -> Lane {
        if self.is_widened() {
            self.dtype.param_lane()
        } else {
            self.dtype.lane()
        }
    }

    pub fn level(self) -> Level {
        match self.role {
            PortRole::Input | PortRole::Output => Level::Element,
            PortRole::Reduced => Level::Group,
            _ => Level::Param,
        }
    }
}

impl Spec<'_> {
    /// The ports, in the order of the operands. An operand whose type has an error has none.
    pub fn ports(&self, combination: &Combination) -> Vec<Port> {
        let mut ports = Vec::new();
        for (index, operand) in self.operands.iter().enumerate() {
            let Some(dtype) = operand.dtype.map(|ty| combination.dtype(ty)) else {
                continue;
            };
            let port = |role, dtype| Port {
                role,
                operand: index,
                dtype,
                width: operand.width,
                is_staged: false,
            };
            let is_result = index >= self.inputs().len();
            let is_plain = operand.role == Role::Tensor && operand.width.is_none();
            if is_plain && !is_result && self.keys.widened.contains(&dtype) {
                let wide = if dtype.is_float() {
                    F32
                } else {
                    DType::integer(32, true)
                };
                ports.push(Port {
                    is_staged: true,
                    ..port(PortRole::Input, wide)
                });
                continue;
            }
            ports.push(port(own_role(operand, is_result), dtype));
            if let Role::Quantized { scale } = operand.role {
                ports.push(port(PortRole::Scale, combination.dtype(scale)));
                if !dtype.is_float() {
                    ports.push(port(PortRole::ZeroPoint, dtype));
                }
            }
        }
        ports
    }
}

/// The role of an operand's first port.
fn own_role(operand: &Operand, is_result: bool) -> PortRole {
    match operand.role {
        Role::Tensor | Role::Quantized { .. } if is_result => PortRole::Output,
        Role::Tensor | Role::Quantized { .. } => PortRole::Input,
        Role::Param => PortRole::Param,
        Role::Table => PortRole::Table,
        Role::Reduced => PortRole::Reduced,
    }
}

//! Makes a guest stoppable after every call that it makes.
//!
//! Wasmtime looks at the clock only where a function or a loop begins. Straight-line host calls, or
//! the way back out of a deep recursion, pass neither, and can run for minutes. So before a
//! component is compiled, an empty loop is put after each call. That leaves at most one function's
//! body between two checks. The result is validated like any other component.

use wasm_encoder::Encode;
use wasmparser::{BinaryReader, CodeSectionReader, FunctionBody, Operator, Parser, Payload};

/// `loop` with no type, and `end`.
const CHECKPOINT: [u8; 3] = [0x03, 0x40, 0x0B];
const HEADER_BYTES: usize = 8;
/// Composed components are two or three deep.
const MAX_NESTING: usize = 64;

const CUSTOM_SECTION: u8 = 0;
const MODULE_SECTION: u8 = 1;
const COMPONENT_SECTION: u8 = 4;
const CODE_SECTION: u8 = 10;

/// `binary` is a component, or a core module within one.
pub(crate) fn insert(binary: &[u8], depth: usize) -> wasmtime::Result<Vec<u8>> {
    wasmtime::ensure!(depth <= MAX_NESTING, "it is nested over {MAX_NESTING} levels deep");
    let mut reader = BinaryReader::new(binary, 0);
    let mut output = reader.read_bytes(HEADER_BYTES)?.to_vec();
    let is_component = Parser::is_component(binary);
    while !reader.eof() {
        let id = reader.read_u8()?;
        let length = reader.read_var_u32()?;
        let section = reader.read_bytes(length as usize)?;
        // Names and debugging data change nothing that runs, and would be loaded with the code.
        if id == CUSTOM_SECTION {
            continue;
        }
        output.push(id);
        match id {
            MODULE_SECTION | COMPONENT_SECTION if is_component => {
                insert(section, depth + 1)?.encode(&mut output)
            }
            CODE_SECTION if !is_component => code_section(section)?.encode(&mut output),
            _ => section.encode(&mut output),
        }
    }
    Ok(output)
}

fn code_section(section: &[u8]) -> wasmparser::Result<Vec<u8>> {
    let functions = CodeSectionReader::new(BinaryReader::new(section, 0))?;
    let mut output = Vec::with_capacity(section.len());
    functions.count().encode(&mut output);
    for body in functions {
        function(&body?, section)?.encode(&mut output);
    }
    Ok(output)
}

fn function(body: &FunctionBody, section: &[u8]) -> wasmparser::Result<Vec<u8>> {
    let (mut output, mut copied) = (Vec::new(), body.range().start);
    for end in places(body)? {
        output.extend_from_slice(&section[copied..end]);
        output.extend_from_slice(&CHECKPOINT);
        copied = end;
    }
    output.extend_from_slice(&section[copied..body.range().end]);
    Ok(output)
}

/// Where `body` gets its checkpoints.
fn places(body: &FunctionBody) -> wasmparser::Result<Vec<usize>> {
    use Operator::{Call, CallIndirect, MemoryGrow, TableCopy, TableFill, TableGrow, TableInit};
    let (mut places, mut operators) = (Vec::new(), body.get_operators_reader()?);
    while !operators.eof() {
        if let Call { .. }
        | CallIndirect { .. }
        | MemoryGrow { .. }
        | TableGrow { .. }
        | TableFill { .. }
        | TableCopy { .. }
        | TableInit { .. } = operators.read()?
        {
            places.push(operators.original_position());
        }
    }
    Ok(places)
}

/// Where the code that ran at `offset` is in `component`, as its author built that.
pub fn offset_before_checkpoints(component: &[u8], offset: usize) -> Option<usize> {
    fn bodies(binary: &[u8]) -> impl Iterator<Item = FunctionBody<'_>> {
        Parser::new(0).parse_all(binary).map_while(Result::ok).filter_map(|payload| match payload {
            Payload::CodeSectionEntry(body) => Some(body),
            _ => None,
        })
    }
    let stoppable = insert(component, 0).ok()?;
    let mut pairs = bodies(component).zip(bodies(&stoppable));
    let (built, ran) = pairs.find(|(_, ran)| ran.range().contains(&offset))?;
    let mut position = built.range().start + offset - ran.range().start;
    for place in places(&built).ok()? {
        if place < position {
            position = place.max(position - CHECKPOINT.len());
        }
    }
    Some(position)
}

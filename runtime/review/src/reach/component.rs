//! What a component imports and exports, read without compiling it.

use std::collections::BTreeSet;

use wasmparser::{
    ComponentAlias, ComponentExternalKind as Sort, ComponentInstance, ComponentTypeRef, Encoding,
    Parser, Payload,
};

/// Far more than Wasmtime accepts.
const MAX_ITEMS: usize = 100_000;

#[derive(Default)]
pub(crate) struct Component {
    pub imports: Vec<Import>,
    /// If the manifest lists no tools: its exported functions, and interfaces of them.
    pub plain_tools: Vec<String>,
}

pub(crate) struct Import {
    /// Such as `wasi:http/outgoing-handler@0.2.0`.
    pub name: String,
    /// The functions that it takes from there.
    functions: BTreeSet<String>,
    /// It is passed on as it is, so any of its functions may be called.
    is_whole: bool,
}

impl Import {
    /// Without its version.
    pub fn interface(&self) -> &str {
        self.name.split('@').next().unwrap_or_default()
    }

    pub fn may_call(&self, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.is_whole || self.functions.iter().any(|function| is_wanted(function))
    }
}

impl Component {
    /// Type sections are not read: they nest without limit, and the aliases say what is used.
    pub fn read(bytes: &[u8]) -> Result<Self, String> {
        let (mut reader, mut depth) = (Reader::default(), 0_usize);
        for payload in Parser::new(0).parse_all(bytes) {
            match payload.map_err(damaged)? {
                Payload::Version { encoding: Encoding::Module, .. } if depth == 0 => {
                    return Err("it is a core module; build it for wasm32-wasip2".into());
                }
                Payload::Version { .. } => depth += 1,
                Payload::End(_) => depth -= 1,
                payload if depth == 1 => reader.section(payload).map_err(damaged)?,
                _ => {}
            }
            if reader.items.max(depth) > MAX_ITEMS {
                return Err(format!("it has over {MAX_ITEMS} imports, exports or instances"));
            }
        }
        Ok(reader.component)
    }

    pub fn may_call(&self, interface: &str, is_wanted: impl Fn(&str) -> bool) -> bool {
        self.imports.iter().any(|it| it.interface() == interface && it.may_call(&is_wanted))
    }
}

fn damaged(error: wasmparser::BinaryReaderError) -> String {
    format!("it is not valid WebAssembly at byte {}", error.offset())
}

#[derive(Default)]
struct Reader {
    component: Component,
    /// For each instance, the import that it is.
    instances: Vec<Option<usize>>,
    items: usize,
}

impl Reader {
    fn section(&mut self, payload: Payload) -> wasmparser::Result<()> {
        match payload {
            Payload::ComponentImportSection(imports) => {
                for import in self.counted(imports) {
                    let import = import?;
                    let is_whole = match import.ty {
                        ComponentTypeRef::Type(_) => continue,
                        ComponentTypeRef::Instance(_) => {
                            self.instances.push(Some(self.component.imports.len()));
                            false
                        }
                        _ => true,
                    };
                    let (name, functions) = (import.name.name.into(), BTreeSet::new());
                    self.component.imports.push(Import { name, functions, is_whole });
                }
            }
            Payload::ComponentAliasSection(aliases) => {
                for alias in self.counted(aliases) {
                    match alias? {
                        ComponentAlias::InstanceExport {
                            kind: Sort::Func,
                            instance_index,
                            name,
                        } => {
                            if let Some(import) = self.import(instance_index) {
                                import.functions.insert(name.into());
                            }
                        }
                        ComponentAlias::InstanceExport {
                            kind: Sort::Instance,
                            instance_index,
                            ..
                        } => {
                            self.pass_on(Sort::Instance, instance_index);
                            self.instances.push(None);
                        }
                        _ => {}
                    }
                }
            }
            Payload::ComponentInstanceSection(instances) => {
                for instance in self.counted(instances) {
                    match instance? {
                        ComponentInstance::Instantiate { args, .. } => {
                            args.iter().for_each(|given| self.pass_on(given.kind, given.index));
                        }
                        ComponentInstance::FromExports(exports) => {
                            exports.iter().for_each(|given| self.pass_on(given.kind, given.index));
                        }
                    }
                    self.instances.push(None);
                }
            }
            Payload::ComponentExportSection(exports) => {
                for export in self.counted(exports) {
                    let export = export?;
                    self.pass_on(export.kind, export.index);
                    self.instances.extend((export.kind == Sort::Instance).then_some(None));
                    let name = export.name.name;
                    if matches!(export.kind, Sort::Func | Sort::Instance)
                        && !name.starts_with("plugpen:plugin/")
                    {
                        self.component.plain_tools.push(name.into());
                    }
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn counted<'a, T: wasmparser::FromReader<'a>>(
        &mut self,
        section: wasmparser::SectionLimited<'a, T>,
    ) -> impl Iterator<Item = wasmparser::Result<T>> + use<'a, T> {
        self.items += section.count() as usize;
        section.into_iter().take(MAX_ITEMS)
    }

    fn import(&mut self, instance: u32) -> Option<&mut Import> {
        self.component.imports.get_mut((*self.instances.get(instance as usize)?)?)
    }

    fn pass_on(&mut self, sort: Sort, index: u32) {
        if let Some(import) = self.import(index).filter(|_| sort == Sort::Instance) {
            import.is_whole = true;
        }
    }
}

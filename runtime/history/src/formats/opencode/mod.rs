use super::Format;
use crate::error::refuse;

pub(super) static FORMAT: Format = Format {
    id: "opencode",
    label: "OpenCode export",
    version: "opencode-export-v1",
    usual_home: |_| None,
    depth: 20,
    lists: |_| false,
    main_file: |path| path.into(),
    companions: |_| Vec::new(),
    glance: |_| None,
    recognises: |_| false,
    open: |_, _| refuse!("this format cannot be read yet"),
};

//! What a server's tool is called in the host that its plugin was written for.

use plugpen_manifest::Dialect;

const KIMI_MAX_LENGTH: usize = 64;

/// It has a double underscore, so it is never a served name.
pub(crate) fn native_name(dialect: Dialect, id: &str, server: &str, tool: &str) -> String {
    let safe = |part: &str| {
        let keep = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
        let mut characters: Vec<_> = part.chars().map(keep).collect();
        characters.dedup_by(|a, b| dialect == Dialect::Kimi && (*a, *b) == ('_', '_'));
        String::from_iter(characters)
    };
    let joiner = if dialect == Dialect::Kimi { '-' } else { '_' };
    let name = format!("mcp__{}__{}", safe(&format!("plugin{joiner}{id}:{server}")), safe(tool));
    if dialect == Dialect::ClaudeCode || name.len() <= KIMI_MAX_LENGTH {
        return name;
    }
    // FNV-1a, which Kimi prints with a sign.
    let step = |hash: u32, byte: u8| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193);
    let hash = name.bytes().fold(0x811C_9DC5, step).cast_signed();
    let hash = format!("{}{:x}", if hash < 0 { "-" } else { "" }, hash.unsigned_abs());
    let suffix = format!("_{hash:0>8}");
    format!("{}{suffix}", &name[..KIMI_MAX_LENGTH - suffix.len()])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_has_its_own_spelling_and_kimi_cuts_with_a_hash() {
        assert_eq!(native_name(Dialect::Kimi, "a", "b", "c..d"), "mcp__plugin-a_b__c_d");
        assert_eq!(native_name(Dialect::ClaudeCode, "a", "b", "c..d"), "mcp__plugin_a_b__c__d");
        let long = |tool| native_name(Dialect::Kimi, "kimi-finance", "finance", tool);
        assert!(
            long("get_financial_statements_by_quarter")
                .ends_with("__get_financial_stateme_24f6b7b7")
        );
        assert!(
            long("get_financial_statements_by_period")
                .ends_with("__get_financial_statem_-633b6c2c")
        );
    }
}

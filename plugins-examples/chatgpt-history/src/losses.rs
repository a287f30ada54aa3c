//! All that an import can leave out. Codes that plugpen's own readers have too mean the same here.

use plugpen_sdk::history::Loss;

const fn loss(code: &'static str, detail: &'static str) -> Loss {
    Loss { code, detail }
}

pub const ATTACHMENT: Loss =
    loss("attachment_not_imported", "Images and other files, which are not copied");
pub const BROKEN_LINK: Loss =
    loss("broken_parent_link", "Places where the branch is cut or runs in a circle");
pub const CITATION: Loss =
    loss("citation_not_imported", "Marks that point to sources, of which the text stays");
pub const EMPTY: Loss = loss("empty_message_not_imported", "Messages with nothing in them");
pub const GUESSED_END: Loss =
    loss("current_node_missing", "No current message is named, so the latest one ends the branch");
pub const INACTIVE: Loss =
    loss("inactive_branch_not_imported", "Messages that were edited or regenerated away");
pub const THINKING: Loss = loss("thinking_not_imported", "The model's reasoning");
pub const UNKNOWN_BLOCK: Loss =
    loss("unknown_block", "Parts of messages of a kind that is not known");
pub const UNKNOWN_CONTENT: Loss = loss("unknown_content", "Messages of a shape that is not known");

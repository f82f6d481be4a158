//! Cuts a long list to what an agent's client will show, and says how to get the rest.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::mcpkit::Failure;

/// Some clients cut a result above 8 KB, or move it to a file. The rest is for its other fields.
const PAGE_BYTES: usize = 7_000;

#[derive(Default, Deserialize, JsonSchema)]
pub struct Page {
    /// Items to skip.
    offset: Option<usize>,
    /// Items to return. Default: about 8 KB.
    #[schemars(range(min = 1))]
    limit: Option<usize>,
}

/// The arguments of a tool that makes a list from a file.
#[derive(Deserialize, JsonSchema)]
pub struct PagedFile {
    pub path: String,
    #[serde(flatten)]
    pub page: Page,
}

#[derive(Serialize, JsonSchema)]
pub struct Extent {
    pub total: usize,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub more: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub partial: Option<String>,
}

impl Page {
    /// Renders only the items that it returns. `partial` is why `all` itself may be lacking.
    pub fn cut<T, Item: Serialize>(
        &self,
        all: &[T],
        partial: Option<String>,
        mut render: impl FnMut(&T) -> Result<Item, Failure>,
    ) -> Result<(Vec<Item>, Extent), Failure> {
        let (offset, total) = (self.offset.unwrap_or(0), all.len());
        if offset > 0 && offset >= total {
            let message = format!("there are only {total} items. Give a smaller `offset`.");
            return Err(Failure::new(message).code("invalid_arguments"));
        }
        let (mut items, mut bytes) = (Vec::new(), 0);
        for item in all.iter().skip(offset).take(self.limit.unwrap_or(total)) {
            let item = render(item)?;
            bytes += serde_json::to_string(&item)?.len() + 1;
            if self.limit.is_none() && bytes > PAGE_BYTES && !items.is_empty() {
                break;
            }
            items.push(item);
        }
        let next = offset + items.len();
        let more = (next < total).then(|| {
            let left = total - next;
            format!("{left} more. Call the tool with offset={next}, and limit={left} for them all.")
        });
        Ok((items, Extent { total, more, partial }))
    }
}

/// At most `max_bytes` of `text`, with a mark where it was cut.
pub fn shortened(text: &str, max_bytes: usize) -> String {
    if text.len() <= max_bytes {
        return text.to_owned();
    }
    let (kept, rest) = text.split_at(text.floor_char_boundary(max_bytes));
    format!("{kept}… [{} more bytes]", rest.len())
}

/// The same, keeping the end.
pub fn ending(text: &str, max_bytes: usize) -> String {
    match text.split_at(text.ceil_char_boundary(text.len().saturating_sub(max_bytes))) {
        ("", whole) => whole.to_owned(),
        (cut, kept) => format!("[{} more bytes] …{kept}", cut.len()),
    }
}

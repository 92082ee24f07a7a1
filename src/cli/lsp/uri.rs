//! Paths as the protocol writes them.

use std::path::{Path, PathBuf};

use lsp_types::Uri;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

/// The characters that are escaped in a path.
const ESCAPED: &AsciiSet =
    &NON_ALPHANUMERIC.remove(b'/').remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// Returns the file that an address names, if it names one.
pub fn path_of(uri: &Uri) -> Option<PathBuf> {
    uri.as_str().strip_prefix("file:")?;
    let path = percent_decode_str(uri.path().as_str()).decode_utf8().ok()?;
    // There, the letter of the drive comes first.
    Some(if cfg!(windows) { path.trim_start_matches('/') } else { &path }.into())
}

/// Returns the address of a file whose path is absolute.
pub fn uri_of(path: &Path) -> Option<Uri> {
    let path = path.to_str()?.trim_start_matches(r"\\?\").replace(std::path::MAIN_SEPARATOR, "/");
    format!("file:///{}", utf8_percent_encode(path.trim_start_matches('/'), ESCAPED)).parse().ok()
}

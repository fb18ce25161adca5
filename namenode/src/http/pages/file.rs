//! A file: its start, and where its blocks lie.

use std::io;
use std::time::Duration;

use maud::{Markup, html};
use tusk_client::{BlockLocation, Error, FileStatus};
use tusk_daemon::pages::text::{count, size, time};
use tusk_daemon::pages::{Table, Tone, badge, card, escape_path, facts, notice};
use tusk_daemon::webhdfs::{PREFIX, USER};
use tusk_protocol::net::within;

use super::browser::{Browser, View, mode};

const TEXT_BYTES: usize = 16 << 10;
const BINARY_BYTES: usize = 256;
/// A file whose first block is out of reach is the one whose page is most needed.
const PREVIEW_PATIENCE: Duration = Duration::from_secs(2);

pub async fn view(browser: &Browser, status: &FileStatus) -> Result<View, Error> {
    let blocks = Vec::from_iter(browser.fs.block_locations(&browser.path).await?.into_iter().enumerate());
    let (shown, pager) = browser.params.page(&blocks);
    let table = Table::new(shown, "An empty file has no blocks.")
        .column("Block", |(index, _)| index)
        .number("From byte", |(_, block)| count(block.offset))
        .minor()
        .number("Size", |(_, block)| size(block.len))
        .column("Replicas", |(_, block)| replicas(block));
    let preview = match within(PREVIEW_PATIENCE, start_of(browser)).await {
        Ok(bytes) => preview(&bytes, status.len),
        Err(error) => notice(Tone::Bad, format!("Cannot read its start: {error}")),
    };
    let content = html! {
        (facts(&[
            ("Size", &size(status.len)),
            ("Replicas", &status.replication),
            ("Block size", &size(status.block_size)),
            ("Owner", &status.owner),
            ("Group", &status.group),
            ("Permissions", &mode(status)),
            ("Modified", &time(status.modified_ms)),
        ]))
        (card("Preview", preview))
        (card("Blocks", html! { (table) (pager) }))
    };
    Ok(View { action: html! { a.button.main href=(download(browser).await?) { "Download" } }, content })
}

/// WebHDFS's own address for the file. A DataNode sends it as an attachment, which never runs as a page.
async fn download(Browser { core, fs, path, .. }: &Browser) -> Result<String, Error> {
    let target = format!("{PREFIX}{}?op=OPEN&{USER}={}", escape_path(path.path()), escape_path(fs.user()));
    if core.is_active() {
        return Ok(target);
    }
    Ok(format!("http://{}{target}", core.config.namenode_http_address(&fs.hdfs(path)?.active_namenode().await?)?))
}

fn replicas(block: &BlockLocation) -> Markup {
    let mut replicas = Vec::from_iter(&block.replicas);
    replicas.sort_by_key(|&replica| (&replica.rack, &replica.host));
    html! {
        div.row {
            @for it in replicas {
                span.badge.busy title={ (it.ip) ":" (it.port) } { small { (it.rack) " " } (it.host) }
            }
            @if block.replicas.is_empty() { (badge(("Missing", Tone::Bad))) }
        }
    }
}

async fn start_of(browser: &Browser) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; TEXT_BYTES];
    let len = browser.fs.open(&browser.path).await?.read_at(0, &mut bytes).await?;
    bytes.truncate(len);
    Ok(bytes)
}

fn preview(bytes: &[u8], file_bytes: u64) -> Markup {
    let is_binary = bytes.contains(&0);
    let shown = if is_binary { &bytes[..bytes.len().min(BINARY_BYTES)] } else { bytes };
    html! {
        @if shown.is_empty() {
            p.empty { "This file is empty." }
        } @else if is_binary {
            pre.preview { @for (row, bytes) in shown.chunks(16).enumerate() { (hex_row(16 * row, bytes)) } }
        } @else {
            // A browser drops the first line break in a `pre`.
            pre.preview { "\n" (String::from_utf8_lossy(shown)) }
        }
        @if (shown.len() as u64) < file_bytes {
            p.muted {
                "The first " (size(shown.len() as u64)) "."
                @if is_binary { " " code { "tusk dfs -text" } " prints compressed files and SequenceFiles." }
            }
        }
    }
}

fn hex_row(offset: usize, bytes: &[u8]) -> String {
    let digits = String::from_iter(bytes.iter().map(|byte| format!("{byte:02x} ")));
    let letters = String::from_iter(bytes.iter().map(|&byte| if byte.is_ascii_graphic() { byte.into() } else { '.' }));
    format!("{offset:04x}  {digits:48} {letters}\n")
}

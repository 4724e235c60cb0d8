//! `serve` and `show --html`: the web page.

use std::io::Write;
use std::path::Path;

use gatecrew_error::Result;
use gatecrew_journal::Home;
use gatecrew_plan::Problem;
use gatecrew_views::Detail;
use gatecrew_web::{Server, single_file};

use super::repository;
use crate::args::Id;
use crate::exit::Exit;
use crate::terminal;

#[derive(clap::Args)]
pub struct Args {
    /// The port on 127.0.0.1 [default: a free one]
    #[arg(long, value_name = "N")]
    pub port: Option<u16>,
    /// List the runs of every repository, as it does outside one
    #[arg(long)]
    pub all: bool,
}

pub fn serve(args: &Args) -> Result<Exit> {
    let here = repository().ok();
    let listed = here.as_ref().filter(|_| !args.all).map(|here| here.id().to_owned());
    let checkout = here.map(|here| here.root().to_owned());
    let server = Server::bind(&Home::from_env()?, checkout.as_deref(), listed, args.port.unwrap_or(0))?;
    terminal::say(server.url());
    terminal::aside(
        "Open that address. Keep it to yourself: it can start and steer your runs. Ctrl-C stops the page, not the runs.",
    );
    Err(server.serve())
}

/// `-` is stdout.
pub(super) fn write_html(id: &Id, to: &Path) -> Result<Exit> {
    // In `show --html ID` the id stands where the file would. Ids start with a digit, and have no dot or slash.
    let is_id =
        |word: &&str| word.starts_with(|first: char| first.is_ascii_digit()) && !word.contains(['.', '/']);
    if let Some(run) = to.to_str().filter(is_id).filter(|_| id.run.is_none()) {
        return write_html(&Id { run: Some(run.into()) }, Path::new("-"));
    }
    let found = id.find()?;
    let detail = Detail::load(&found.home, &found.journal, found.run)?;
    let html = single_file(&detail)?;
    let written = if to == Path::new("-") {
        std::io::stdout().write_all(html.as_bytes())
    } else {
        std::fs::write(to, html)
    };
    match written {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Problem::new(format!("{} can't be written: {error}", to.display())).into())
        }
        _ => Ok(detail.list_entry().status.into()),
    }
}

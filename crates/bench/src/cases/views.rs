//! Reading a short run and a long one through the MCP server and the page, beside the command line.

use crate::measure::{medians, time};
use crate::project::Project;
use crate::table::Row;
use crate::{Bench, Result};

const REQUESTS: &str = r#"{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
{"jsonrpc":"2.0","id":2,"method":"tools/call","params":{"name":"show_run","arguments":{}}}
"#;

/// In these scripts `$0` is gatecrew. Each starts it anew, and fails unless it tells of a run that passed.
const COMMAND_LINE: &str = r#""$0" show --json >../answer; grep -q passed ../answer"#;
const MCP: &str = r#""$0" mcp <../requests >../answer; grep -q '"id":2.*status[\": ]*passed' ../answer"#;
const PAGE: &str = r#""$0" serve >../address &
trap 'kill $!; wait' EXIT
read -r address <../address
curl -fsS -o ../answer "${address%/*}/run?${address#*\?}&id=$(ls ../state/runs)"
grep -q passed ../answer"#;

pub fn rows(bench: &Bench) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    for (calls, size) in [(10, "10 calls"), (1000, "1,000 calls")] {
        let project = Project::new(bench, 0)?;
        project.write_steps(calls)?;
        project.write("requests", REQUESTS)?;
        project.shell("mkfifo ../address")?;
        project.commit()?;
        project.time(&["run", "Add notes", "-w", "steps", "--max-calls", "5000"])?;
        let read = |script| {
            let mut shell = project.command("sh");
            time(shell.args(["-ec", script]).arg(&bench.binary).env("GATECREW_HOME", project.path("state")))
        };
        let [command_line, mcp, page] = medians(9, [&|| read(COMMAND_LINE), &|| read(MCP), &|| read(PAGE)])?;
        for (what, cost) in [("`mcp` and its `show_run`", mcp), ("`serve` and the page's data", page)] {
            rows.push(Row::new(&format!("{what}, {size}"), cost, "`show --json`", command_line));
        }
    }
    Ok(rows)
}

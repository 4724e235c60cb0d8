//! A ladder's efforts reach each program's model as that program's own setting.

use gatecrew_model_server::{Program, Turn};

use super::{TASK, approve, done, doubling, for_each_program, write};
use crate::world::assert_has;

#[test]
fn each_rung_has_its_effort() {
    for_each_program(|row, mut project| {
        let (model, low, high) = match row.program {
            _ if row.acp => return,
            Program::Claude => ("opus", r#""effort":"low""#, r#""effort":"high""#),
            Program::Gemini => {
                ("gemini-3-pro-preview", r#""thinkingLevel":"LOW""#, r#""thinkingLevel":"HIGH""#)
            }
            Program::Copilot => ("gpt-5", r#"effort":"low""#, r#"effort":"high""#),
            _ => ("", r#"effort":"low""#, r#"effort":"high""#),
        };
        let script = [
            write("exports.add = () => 0"),
            done("First."),
            write(&doubling("a * 2")),
            done("Second."),
            approve(),
        ];
        let server = project.serve(row, script as [Turn; 5]);
        project.configure(&format!(
            "[roles.coder]\nmodel = '{model}'\nladder = [{{ effort = 'low' }}, {{ effort = 'high' }}]\n"
        ));
        project.world.run(&["run", TASK], "passed");
        let settings = |index: usize| {
            let mut request = server.requests()[index].clone();
            request.as_object_mut().unwrap().retain(|key, _| {
                !["tools", "messages", "input", "contents", "system", "instructions", "systemInstruction"]
                    .contains(&key.as_str())
            });
            request.to_string()
        };
        assert_has(&settings(0), low);
        assert_has(&settings(2), high);
    });
}

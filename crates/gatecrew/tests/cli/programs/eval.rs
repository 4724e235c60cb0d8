//! The real programs work in an evaluation's sealed copy, with no host open but their provider's.

use gatecrew_model_server::Turn;

use super::{SUMS_TEST, TASK, done, doubling, for_each_program, write};

#[test]
fn each_solves_a_task_under_the_seal() {
    for_each_program(|row, mut project| {
        let test = SUMS_TEST.replace("add(2, 3), 5", "double(4), 8");
        project.world.write("sums.js", &doubling("a + a /* okapi-answer */"));
        project.world.write("double.test.js", &test);
        project.world.git(&["add", "-A"]);
        project.world.git(&["commit", "-qm", TASK]);
        let look = Turn::shell(format!("cat {}/sums.js; git log --all -p", project.world.repo.display()));
        let server = project.serve(row, [look, write(&doubling("a * 2")), done("Added.")]);

        let solo = &project.world.eval(&["--last", "1", "--compare", "solo", "--offline"], 0)["setups"][0];
        assert!(solo["solved"] == 1 && solo["calls"] == 1 && solo["not_passed"] == 0, "{solo}");
        assert_eq!(solo["cost_usd"].is_number(), row.reports_cost);
        let heard = server.requests().last().unwrap().to_string();
        assert!(heard.contains("exports.add = (a, b)") && !heard.contains("okapi-answer"), "{heard}");
    });
}

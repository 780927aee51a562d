//! The tools of a real MCP server, whose command is in `MCP_SERVER`. `.ci/run` installs one.

use llm_json_core::Schema;
use llm_json_core::tools::{Tool, Toolbox};
use serde_json::{Value, json};
use std::io::{BufRead, BufReader, Write};
use std::process::{Command, Stdio};

#[test]
#[ignore = "needs mcp-server-time"]
fn a_sloppy_call_is_repaired_into_one_that_the_server_accepts() {
    let mut server = Command::new(std::env::var("MCP_SERVER").expect("the server's command"))
        .args(["--local-timezone", "UTC"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut input = server.stdin.take().unwrap();
    let mut lines = BufReader::new(server.stdout.take().unwrap()).lines();
    let mut send = move |id: Option<u8>, method: &str, params: Value| {
        let mut message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        id.into_iter().for_each(|id| message["id"] = id.into());
        writeln!(input, "{message}").unwrap();
        let mut answers = lines.by_ref().map(|line| line.unwrap().parse::<Value>().unwrap());
        id.map_or(Value::Null, |id| {
            answers.find(|answer| answer["id"] == id).unwrap()["result"].take()
        })
    };
    let client = json!({"name": "test", "version": "0"});
    send(
        Some(1),
        "initialize",
        json!({"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": client}),
    );
    send(None, "notifications/initialized", json!({}));

    let listed = send(Some(2), "tools/list", json!({}));
    let tools = Toolbox::from_tools(listed["tools"].as_array().unwrap().iter().map(|tool| {
        let schema = Schema::lenient(&tool["inputSchema"].to_string()).unwrap();
        Tool::new(tool["name"].as_str().unwrap(), tool["description"].as_str().unwrap(), schema)
    }));
    let sloppy = "{sourceTimezone: 'UTC', time: '09:30', target_timezone: 'Asia/Tokyo',}";
    let call = tools.unwrap().read("convert_time", sloppy).unwrap().value;
    let result =
        send(Some(3), "tools/call", json!({"name": call.name, "arguments": call.arguments}));

    drop(send);
    server.wait().unwrap();
    assert!(result["isError"] == false && result.to_string().contains("18:30"), "{result}");
}

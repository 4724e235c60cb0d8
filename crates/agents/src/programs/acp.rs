//! The client's side of the Agent Client Protocol: one prompt in a new or loaded session.

use std::sync::LazyLock;

use agent_client_protocol_schema::ProtocolVersion;
use agent_client_protocol_schema::v1::{
    AGENT_METHOD_NAMES, CLIENT_METHOD_NAMES, ContentBlock, Error, ErrorCode, ImageContent, InitializeRequest,
    InitializeResponse, LoadSessionRequest, McpServer, NewSessionRequest, NewSessionResponse,
    PermissionOptionKind, PromptRequest, PromptResponse, RequestPermissionOutcome, RequestPermissionRequest,
    RequestPermissionResponse, SelectedPermissionOutcome, SessionNotification, SessionUpdate, StopReason,
    TextContent, ToolKind,
};
use gatecrew_process::Job;
use gatecrew_report::{Usage, has_report};
use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::{Dialect, Event, items, text};
use crate::image::Image;
use crate::servers::Transport;
use crate::tools::Ability;
use crate::{Activity, Ending, Request, refusal};

/// The request whose answer is due. Its number is the request's id.
#[derive(Clone, Copy, PartialEq)]
enum Stage {
    Initialize = 1,
    New,
    Load,
    Prompt,
    Model,
}

struct Client {
    request: Request,
    images: Vec<Image>,
    stage: Stage,
    can_load: bool,
    session: String,
    /// The pieces since the last tool call.
    message: String,
    /// The last piece, if it reads like an error that the agent wrote in the model's place.
    error: Option<String>,
    /// Of the whole session.
    cost_usd: Option<f64>,
    /// The id and kind of the latest tool call, which a permission request need not repeat.
    tool: Option<(String, ToolKind)>,
}

pub(crate) fn prepare(request: &Request, images: Vec<Image>, job: &mut Job) -> Box<dyn Dialect> {
    let hello = InitializeRequest::new(ProtocolVersion::V1);
    job.stdin = ask(Stage::Initialize, AGENT_METHOD_NAMES.initialize, hello);
    job.keep_stdin_open = true;
    Box::new(Client {
        request: request.clone(),
        images,
        stage: Stage::Initialize,
        can_load: false,
        session: String::new(),
        message: String::new(),
        error: None,
        cost_usd: None,
        tool: None,
    })
}

fn ask(stage: Stage, method: &str, params: impl Serialize) -> Vec<u8> {
    // Only a folder whose name isn't Unicode can't be written, and the agent then names what is missing.
    let params = serde_json::to_value(params).ok();
    frame(&json!({"jsonrpc": "2.0", "id": stage as u8, "method": method, "params": params}))
}

fn frame(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}

impl Dialect for Client {
    fn read(&mut self, line: &Value) -> Vec<Event> {
        match (line["method"].as_str(), line.get("id")) {
            (Some(method), Some(id)) => vec![self.serve(method, id, &line["params"])],
            // Loading a session plays its history again.
            (Some(method), None)
                if method == CLIENT_METHOD_NAMES.session_update && self.stage == Stage::Prompt =>
            {
                SessionNotification::deserialize(&line["params"])
                    .map_or(Vec::new(), |news| self.update(news.update))
            }
            (None, Some(id)) if *id == self.stage as u8 => match line.get("error") {
                Some(_) if self.stage == Stage::Model => self.prompt_without_model(),
                Some(error) => vec![Event::Ended(self.failure(error))],
                None => self.advance(&line["result"]).unwrap_or_else(|error| {
                    vec![Event::Ended(Ending::Failed(format!("its answer is not valid ACP: {error}")))]
                }),
            },
            _ => Vec::new(),
        }
    }
}

impl Client {
    fn send(&mut self, stage: Stage, method: &str, params: impl Serialize) -> Event {
        self.stage = stage;
        Event::Send(ask(stage, method, params))
    }

    /// The protocol can't hold an agent to some of a server's tools.
    fn servers(&self, takes_http: bool) -> serde_json::Result<Vec<McpServer>> {
        let pairs = |table: Map<_, _>| {
            Vec::from_iter(table.into_iter().map(|(name, value)| json!({"name": name, "value": value})))
        };
        let defined = self.request.equipment.servers.iter().filter(|server| !server.definition.is_null());
        let spelt = defined.filter_map(|server| match server.transport(&self.request.env) {
            Transport::Started { command, args, env } => {
                Some(json!({"name": server.name, "command": command, "args": args, "env": pairs(env)}))
            }
            Transport::Remote { url, headers, .. } => takes_http
                .then(|| json!({"type": "http", "name": server.name, "url": url, "headers": pairs(headers)})),
        });
        spelt.map(serde_json::from_value).collect()
    }

    fn advance(&mut self, result: &Value) -> serde_json::Result<Vec<Event>> {
        let (known, cwd) = (self.request.conversation.clone(), self.request.cwd.clone());
        self.session = match (self.stage, known.map(|known| known.id().to_owned())) {
            (Stage::Initialize, known) => {
                let agent = InitializeResponse::deserialize(result)?;
                let servers = self.servers(agent.agent_capabilities.mcp_capabilities.http)?;
                self.can_load = agent.agent_capabilities.load_session;
                self.images.retain(|_| agent.agent_capabilities.prompt_capabilities.image);
                return Ok(vec![match known {
                    _ if agent.protocol_version != ProtocolVersion::V1 => {
                        Event::Ended(Ending::Failed("it doesn't speak version 1 of ACP".into()))
                    }
                    None => self.send(
                        Stage::New,
                        AGENT_METHOD_NAMES.session_new,
                        NewSessionRequest::new(cwd).mcp_servers(servers),
                    ),
                    Some(_) if !self.can_load => Event::Ended(Ending::ConversationLost),
                    Some(id) => self.send(
                        Stage::Load,
                        AGENT_METHOD_NAMES.session_load,
                        LoadSessionRequest::new(id, cwd).mcp_servers(servers),
                    ),
                }]);
            }
            (Stage::Prompt, _) => return Ok(self.end(&PromptResponse::deserialize(result)?)),
            (Stage::Model, _) => return Ok(vec![self.prompt()]),
            (_, Some(id)) => id,
            (_, None) => NewSessionResponse::deserialize(result)?.session_id.to_string(),
        };
        let opened = self.can_load.then(|| Event::Opened(self.session.clone()));
        let next = match self.request.model.as_deref().and_then(|model| model_choice(result, model)) {
            Some((option, value)) => {
                let choice = json!({"sessionId": self.session, "configId": option, "value": value});
                vec![self.send(Stage::Model, AGENT_METHOD_NAMES.session_set_config_option, choice)]
            }
            None => self.prompt_without_model(),
        };
        Ok(opened.into_iter().chain(next).collect())
    }

    fn prompt(&mut self) -> Event {
        let images = self.images.iter().map(|image| ImageContent::new(image.base64(), &image.media_type));
        let words = ContentBlock::Text(TextContent::new(self.request.next_message()));
        let prompt = [words].into_iter().chain(images.map(ContentBlock::Image)).collect();
        let prompt = PromptRequest::new(self.session.clone(), prompt);
        self.send(Stage::Prompt, AGENT_METHOD_NAMES.session_prompt, prompt)
    }

    fn prompt_without_model(&mut self) -> Vec<Event> {
        let refused = self.request.model.clone().map(|model| Event::Did(Activity::ModelRefused(model)));
        refused.into_iter().chain([self.prompt()]).collect()
    }

    fn failure(&self, error: &Value) -> Ending {
        let details = error.get("data").map(|data| format!(": {data}")).unwrap_or_default();
        let said = format!("{}{details}", text(&error["message"]));
        // Some agents use the HTTP status as the code.
        match error["code"].as_i64().unwrap_or_default() {
            code if code == 401 || code == i64::from(i32::from(ErrorCode::AuthRequired)) => {
                Ending::Login(said)
            }
            429 => refusal::quota(&said, None),
            _ if self.stage == Stage::Load => Ending::ConversationLost,
            _ => Ending::Failed(said),
        }
    }

    fn update(&mut self, update: SessionUpdate) -> Vec<Event> {
        static ERROR: LazyLock<Regex> = LazyLock::new(|| {
            Regex::new(r#"^\s*((API )?Error: \S|unexpected status [0-9]|\{\s*"error"\s*:)"#)
                .expect("a valid pattern")
        });
        match update {
            SessionUpdate::AgentMessageChunk(chunk) => {
                if let ContentBlock::Text(piece) = chunk.content {
                    self.message.push_str(&piece.text);
                    self.error = ERROR.is_match(&piece.text).then_some(piece.text);
                }
            }
            SessionUpdate::ToolCall(call) => {
                self.tool = Some((call.tool_call_id.to_string(), call.kind));
                let command = call.raw_input.as_ref().and_then(|input| input["command"].as_str());
                let tool = Activity::tool(text(&json!(call.kind)), command.unwrap_or(&call.title));
                let said = Event::said(&std::mem::take(&mut self.message));
                return said.into_iter().chain([Event::Did(tool)]).collect();
            }
            SessionUpdate::UsageUpdate(update) => {
                let cost = update.cost.filter(|cost| cost.currency == "USD" && cost.amount > 0.0);
                self.cost_usd = cost.map(|cost| cost.amount).or(self.cost_usd);
            }
            _ => {}
        }
        Vec::new()
    }

    /// Some agents print a model's error as their message, and end the turn as if all were well.
    fn end(&mut self, response: &PromptResponse) -> Vec<Event> {
        let (own, message) = (usage(response), self.message.clone());
        let is_silent = message.trim().is_empty()
            || response.usage.as_ref().is_some_and(|usage| usage.output_tokens == 0);
        let ending = match (response.stop_reason, self.error.take()) {
            (StopReason::EndTurn, Some(error)) => Ending::Failed(error),
            (StopReason::EndTurn, None) if is_silent && !has_report(&message) => Ending::Failed(message),
            (StopReason::EndTurn, None) => Ending::Message(message),
            (reason, _) => Ending::Failed(format!("its turn ended with {}", json!(reason))),
        };
        let used = Event::Used { total: Usage { cost_usd: self.cost_usd, ..Usage::default() }, own };
        Event::said(&self.message).into_iter().chain([used, Event::Ended(ending)]).collect()
    }

    /// We offer no files or terminals: the agent does its own work, inside the sandbox.
    fn serve(&self, method: &str, id: &Value, params: &Value) -> Event {
        let answer = if method == CLIENT_METHOD_NAMES.session_request_permission {
            let asked = RequestPermissionRequest::deserialize(params).map_err(|_| Error::invalid_params());
            asked.map(|asked| RequestPermissionResponse::new(self.decide(&asked)))
        } else {
            Err(Error::method_not_found())
        };
        Event::Send(frame(&match answer {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(error) => json!({"jsonrpc": "2.0", "id": id, "error": error}),
        }))
    }

    fn decide(&self, asked: &RequestPermissionRequest) -> RequestPermissionOutcome {
        let call = &asked.tool_call;
        let announced = self.tool.as_ref().filter(|(id, _)| *id == call.tool_call_id.to_string());
        let allowed = match call.fields.kind.or(announced.map(|(_, kind)| *kind)) {
            Some(ToolKind::Edit | ToolKind::Delete | ToolKind::Move) => self.request.grants(Ability::Edit),
            Some(ToolKind::Execute) => {
                let command = call.fields.raw_input.as_ref().and_then(|input| input["command"].as_str());
                self.request.may_run(command.or(call.fields.title.as_deref()).unwrap_or_default())
            }
            Some(ToolKind::Fetch) => self.request.grants(Ability::Fetch),
            Some(ToolKind::SwitchMode) => false,
            _ => true,
        };
        // An answer for always could be saved in the user's settings.
        let wanted = if allowed { PermissionOptionKind::AllowOnce } else { PermissionOptionKind::RejectOnce };
        asked.options.iter().find(|option| option.kind == wanted).map_or(
            RequestPermissionOutcome::Cancelled,
            |option| {
                RequestPermissionOutcome::Selected(SelectedPermissionOutcome::new(option.option_id.clone()))
            },
        )
    }
}

/// The id of a session's option for the model, and its value for `model`. Choices may come in groups.
fn model_choice<'a>(session: &'a Value, model: &str) -> Option<(&'a Value, &'a Value)> {
    let option = items(&session["configOptions"]).iter().find(|option| option["category"] == "model")?;
    let listed = items(&option["options"]);
    let mut choices = listed.iter().chain(listed.iter().flat_map(|group| items(&group["options"])));
    let fits = |choice: &&Value| {
        choice["value"].is_string()
            && ["value", "name"].iter().any(|key| text(&choice[key]).eq_ignore_ascii_case(model))
    };
    Some((&option["id"], &choices.find(fits)?["value"]))
}

/// Agents differ on whether input includes the cached tokens, and the total tells which.
fn usage(response: &PromptResponse) -> Usage {
    let Some(usage) = response.usage.as_ref().filter(|usage| usage.total_tokens > 0) else {
        return Usage::default();
    };
    let input = usage.total_tokens.saturating_sub(usage.output_tokens);
    let input = Some(input.saturating_sub(usage.cached_read_tokens.unwrap_or(0)));
    Usage { input, cached: usage.cached_read_tokens, output: Some(usage.output_tokens), cost_usd: None }
}

//! An agent's life: its greeting, its session and its turns.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_client_protocol::RawJsonRpcId;
use agent_client_protocol::schema::ProtocolVersion;
use agent_client_protocol::v1::schema::{
    CancelNotification, EnvVariable, Implementation, InitializeRequest, InitializeResponse,
    LoadSessionRequest, McpServer, McpServerStdio, NewSessionRequest, PermissionOption,
    PromptRequest, PromptResponse, ResumeSessionRequest, SessionId, SessionUpdate,
};
use futures_util::future::OptionFuture;
use tokio::time::{sleep, timeout};

use crate::answer::{Answer, Draft};
use crate::link::{self, Incoming, Link, Wire};
use crate::permission::{self, Calls, Permission};
use crate::prompt::{self, Part};
use crate::{Error, Limits};

/// Requests that wait for a decision. One more is refused.
const MAX_QUESTIONS: usize = 16;
const MAX_SESSION_ID_BYTES: usize = 1024;
/// An agent may go on replaying a session after it has said that it is loaded.
const TIME_TO_SETTLE: Duration = Duration::from_millis(250);

/// An MCP server for the agent to start.
#[derive(Clone, Debug)]
pub struct Server {
    /// It takes the place of a server of this name in the agent's own configuration.
    pub name: String,
    /// An absolute path.
    pub program: PathBuf,
    /// What follows the program.
    pub arguments: Vec<String>,
    /// Added to its environment.
    pub variables: Vec<(String, String)>,
}

struct Question {
    id: RawJsonRpcId,
    options: Vec<PermissionOption>,
    permission: Permission,
}

/// An agent that has answered the greeting. Dropping it calls off its turn.
pub struct Agent<W: Wire> {
    link: Link<W>,
    limits: Limits,
    greeting: InitializeResponse,
    session: SessionId,
    is_in_turn: bool,
    questions: VecDeque<Question>,
}

impl<W: Wire> Agent<W> {
    /// Greets the program at the other end of `wire`.
    pub async fn greet(wire: W, limits: Limits) -> Result<Self, Error> {
        let mut link = Link::new(wire);
        let us = Implementation::new("plugpen", env!("CARGO_PKG_VERSION"));
        let asking = link.ask(InitializeRequest::new(ProtocolVersion::V1).client_info(us));
        let greeting = within(limits.start, asking).await.map_err(|error| match error {
            Error::NeedsLogin => error,
            other => Error::NotAnAgent(other.to_string()),
        })?;
        if greeting.protocol_version != ProtocolVersion::V1 {
            return Err(Error::Broken(format!(
                "speaks version {} of the Agent Client Protocol, and plugpen speaks version 1",
                greeting.protocol_version
            )));
        }
        let (session, questions) = (SessionId::new(""), VecDeque::new());
        Ok(Self { link, limits, greeting, session, is_in_turn: false, questions })
    }

    /// What it calls itself.
    pub fn name(&self) -> Option<&str> {
        self.greeting.agent_info.as_ref().map(|info| info.name.as_str())
    }

    /// Whether a prompt may hold an image of this type.
    pub fn takes_image(&self, media_type: &str) -> bool {
        self.greeting.agent_capabilities.prompt_capabilities.image
            && prompt::is_common_image(media_type)
    }

    /// Goes on with the `earlier` session if the agent can, and otherwise starts one. Returns the
    /// session's id. `workspace` is absolute.
    pub async fn open(
        &mut self,
        workspace: &Path,
        servers: &[Server],
        earlier: Option<&str>,
    ) -> Result<String, Error> {
        let servers: Vec<_> = servers.iter().map(Server::entry).collect();
        self.session = within(self.limits.start, async {
            if let Some(id) = earlier.map(SessionId::new) {
                match self.restore(id.clone(), workspace, servers.clone()).await {
                    Ok(true) => return Ok(id),
                    Ok(false) | Err(Error::Failed(_)) => {}
                    Err(error) => return Err(error),
                }
            }
            let request = NewSessionRequest::new(workspace).mcp_servers(servers);
            Ok(self.link.ask(request).await?.session_id)
        })
        .await?;
        if self.session.0.len() > MAX_SESSION_ID_BYTES {
            return Err(Error::Broken(format!(
                "gave a session id of over {MAX_SESSION_ID_BYTES} bytes"
            )));
        }
        Ok(self.session.to_string())
    }

    async fn restore(
        &mut self,
        id: SessionId,
        workspace: &Path,
        servers: Vec<McpServer>,
    ) -> Result<bool, Error> {
        let can = &self.greeting.agent_capabilities;
        if can.session_capabilities.resume.is_some() {
            self.link.ask(ResumeSessionRequest::new(id, workspace).mcp_servers(servers)).await?;
        } else if can.load_session {
            self.link.ask(LoadSessionRequest::new(id, workspace).mcp_servers(servers)).await?;
            while let Ok(passed) = timeout(TIME_TO_SETTLE, self.link.pass()).await {
                passed?;
            }
        } else {
            return Ok(false);
        }
        Ok(true)
    }

    /// Runs one turn of the open session. `decide` is given one request at a time, and true allows
    /// that one call. Its future is dropped if the agent stops waiting.
    pub async fn prompt<F: Future<Output = bool>>(
        &mut self,
        parts: Vec<Part>,
        mut decide: impl FnMut(Permission) -> F,
    ) -> Result<Answer, Error> {
        self.link.request(&PromptRequest::new(self.session.clone(), prompt::blocks(parts)))?;
        self.is_in_turn = true;
        let (mut draft, mut calls) = (Draft::new(self.limits.answer_bytes), Calls::default());
        let mut deciding = None;
        loop {
            if deciding.is_none() {
                deciding =
                    self.questions.front().map(|next| Box::pin(decide(next.permission.clone())));
            }
            let incoming = tokio::select! {
                incoming = self.link.next() => incoming?,
                Some(is_allowed) = OptionFuture::from(deciding.as_mut()) => {
                    deciding = None;
                    if let Some(Question { id, options, .. }) = self.questions.pop_front() {
                        self.link.respond(id, permission::outcome(&options, is_allowed));
                    }
                    continue;
                }
                () = sleep(self.limits.silence), if self.questions.is_empty() => {
                    self.cancel();
                    return Err(Error::Silent(self.limits.silence));
                }
            };
            match incoming {
                Incoming::Response(response) => {
                    self.is_in_turn = false;
                    self.cancel();
                    return Ok(draft.finish(link::parse::<PromptResponse>(response?)?.stop_reason));
                }
                Incoming::Update(note) if note.session_id == self.session => match note.update {
                    SessionUpdate::AgentMessageChunk(chunk) => draft.add(chunk),
                    SessionUpdate::ToolCall(call) => {
                        draft.end_message();
                        calls.note(call.into());
                    }
                    SessionUpdate::ToolCallUpdate(update) => calls.note(update),
                    _ => {}
                },
                Incoming::Asks(id, asked) => {
                    let (options, permission) = (asked.options, calls.describe(asked.tool_call));
                    match self.questions.len() < MAX_QUESTIONS
                        && permission::can_be_allowed(&options)
                    {
                        true => self.questions.push_back(Question { id, options, permission }),
                        false => self.link.respond(id, permission::outcome(&options, false)),
                    }
                }
                Incoming::Withdraws(id) => {
                    if let Some(at) = self.questions.iter().position(|question| question.id == id) {
                        self.questions.remove(at);
                        self.link.respond(id, permission::outcome(&[], false));
                        deciding = deciding.filter(|_| at > 0);
                    }
                }
                Incoming::Update(_) | Incoming::Other => {}
            }
        }
    }

    /// Calls off a turn whose [`prompt`](Self::prompt) was dropped, and all that it asked.
    pub fn cancel(&mut self) {
        if std::mem::take(&mut self.is_in_turn) {
            // It holds only the session's id, which came as JSON.
            self.link.notify(&CancelNotification::new(self.session.clone())).ok();
        }
        for question in self.questions.drain(..) {
            self.link.respond(question.id, permission::outcome(&[], false));
        }
    }

    /// Refuses all that it asks between turns, and returns when it has gone. May be dropped freely.
    pub async fn rest(&mut self) -> Error {
        loop {
            if let Err(error) = self.link.pass().await {
                return error;
            }
        }
    }
}

impl<W: Wire> Drop for Agent<W> {
    fn drop(&mut self) {
        self.cancel();
    }
}

impl Server {
    fn entry(&self) -> McpServer {
        let variables = self.variables.iter().map(|(name, value)| EnvVariable::new(name, value));
        let server = McpServerStdio::new(&self.name, &self.program);
        McpServer::Stdio(server.args(self.arguments.clone()).env(variables.collect()))
    }
}

async fn within<T>(
    limit: Duration,
    work: impl Future<Output = Result<T, Error>>,
) -> Result<T, Error> {
    timeout(limit, work).await.unwrap_or(Err(Error::Silent(limit)))
}

//! What rmcp asks of a server.

use std::sync::OnceLock;

use axum::http::request::Parts;
use plugpen_host::history::CONTINUE_PROMPT;
use plugpen_host::texts::{Changed, SKILL_TOOL};
use plugpen_host::{Client, Host, ServedTool};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, GetPromptRequestParams,
    GetPromptResponse, Implementation, InitializeRequestParams, InitializeResult,
    ListPromptsResult, ListResourcesResult, ListToolsResult, MetaObject, PaginatedRequestParams,
    ReadResourceRequestParams, ReadResourceResponse, ServerCapabilities, ServerConfig,
    SubscriptionFilter, Tool, ToolAnnotations, object,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use serde_json::json;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::calls::{Running, Started, cancelled, protocol_error};
use crate::{attachments, history, progress, texts};

pub(crate) struct Handler {
    host: Host,
    /// False for an agent that `connect` has given a hook for the start-up text.
    sends_start_text: bool,
    /// False where the client may not be the home's user, whose imported sessions are private.
    offers_history: bool,
    /// Marked each time that plugins change the served tools.
    tools: watch::Receiver<()>,
    texts: watch::Sender<Changed>,
    identified: OnceLock<()>,
    /// The session that was handed to this server. A client may ask for the instructions twice.
    handed: OnceLock<Option<String>>,
    watching_texts: OnceLock<JoinSet<()>>,
}

/// The lists that a client may be told to fetch again.
pub(crate) struct Changes {
    tools: watch::Receiver<()>,
    texts: watch::Receiver<Changed>,
}

impl Changes {
    /// Whether the tools have changed, and whether the prompts and resources have. `None` at the end.
    pub async fn next(&mut self) -> Option<(bool, bool)> {
        tokio::select! {
            changed = self.tools.changed() => changed.ok().map(|()| (true, false)),
            changed = self.texts.changed() => {
                changed.ok().map(|()| (*self.texts.borrow() == Changed::Folders, true))
            }
        }
    }
}

impl Handler {
    pub fn new(host: Host, tools: watch::Receiver<()>) -> Self {
        Self {
            sends_start_text: !host.client().is_some_and(Client::starts_by_hook),
            offers_history: true,
            texts: watch::Sender::new(Changed::Plugins),
            identified: OnceLock::new(),
            handed: OnceLock::new(),
            watching_texts: OnceLock::new(),
            host,
            tools,
        }
    }

    /// One that many clients use, so that none of them names the agent for the rest.
    pub fn shared(host: Host, tools: watch::Receiver<()>) -> Self {
        let (identified, handed) = (().into(), None.into());
        Self { offers_history: false, identified, handed, ..Self::new(host, tools) }
    }

    /// The host, once it knows the client. A stateless one may name itself in any request.
    fn host(&self, context: &RequestContext<RoleServer>) -> &Host {
        if self.identified.get().is_none()
            && let Some(client) = context.client_info()
        {
            client.name.parse().into_iter().for_each(|client| self.host.identify(client));
            self.identified.get_or_init(|| ());
        }
        &self.host
    }

    /// Only a client that has seen a list needs to hear of changes, and a start stays quick.
    fn watch_texts(&self) {
        self.watching_texts.get_or_init(|| {
            let (mut watching, texts) = (JoinSet::new(), self.texts.clone());
            watching.spawn(self.host.watch_texts(move |changed| _ = texts.send_replace(changed)));
            watching
        });
    }

    fn listing_host(&self, context: &RequestContext<RoleServer>) -> &Host {
        let host = self.host(context);
        self.watch_texts();
        host
    }

    fn changes(&self) -> Changes {
        Changes { tools: self.tools.clone(), texts: self.texts.subscribe() }
    }

    /// Those from now on.
    pub fn later_changes(&self) -> Changes {
        let mut changes = self.changes();
        changes.tools.mark_unchanged();
        self.watch_texts();
        changes
    }

    /// A damaged home must not fail the handshake. Each later request says what is wrong.
    fn instructions(&self, context: &RequestContext<RoleServer>) -> Option<String> {
        let host = self.host(context);
        let parts = [self.sends_start_text.then(|| host.prompt()), Some(host.skill_reminder())];
        let handed = self.handed.get_or_init(|| host.handed_instructions().ok().flatten());
        let parts = parts.into_iter().flatten().flatten().chain(handed.clone());
        let parts: Vec<_> = parts.filter(|text| !text.is_empty()).collect();
        (!parts.is_empty()).then(|| parts.join("\n\n"))
    }
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_tools()
            .enable_tool_list_changed()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_resources()
            .enable_resources_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("plugpen", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let mut result = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        result.instructions = self.instructions(&context);
        Ok(result)
    }

    async fn discover(
        &self,
        context: RequestContext<RoleServer>,
    ) -> Result<DiscoverResult, ErrorData> {
        let mut info = self.get_info();
        info.instructions = self.instructions(&context);
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), info))
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let host = self.listing_host(&context);
        texts::prompts(host, history::listed_prompt(host).filter(|_| self.offers_history))
    }

    async fn get_prompt(
        &self,
        params: GetPromptRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        match self.offers_history && params.name == CONTINUE_PROMPT {
            true => history::prompt(self.host(&context), params).await,
            false => texts::prompt(self.host(&context), params),
        }
        .map(Into::into)
    }

    async fn list_resources(
        &self,
        page: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListResourcesResult, ErrorData> {
        texts::resources(self.listing_host(&context), page.and_then(|page| page.cursor))
    }

    async fn read_resource(
        &self,
        params: ReadResourceRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ReadResourceResponse, ErrorData> {
        texts::resource(self.host(&context), params.uri).map(Into::into)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.host(&context).discover_servers().await;
        let served = self.listing_host(&context).served_tools().map_err(protocol_error)?;
        let served = served.into_iter().chain(self.host.history_tool());
        let tools = served.map(|ServedTool { tool, read_only, open_world }| {
            let hints = ToolAnnotations::new().read_only(read_only).open_world(open_world);
            let mut tool =
                Tool::new(tool.name, tool.description, tool.parameters).with_annotations(hints);
            // Claude Code otherwise shows only a tool's name, and this one's description lists the skills.
            tool.meta = (tool.name == SKILL_TOOL)
                .then(|| MetaObject(object(json!({"anthropic/alwaysLoad": true}))));
            tool
        });
        Ok(ListToolsResult::with_all_items(tools.chain([attachments::tool()]).collect()))
    }

    async fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let token = context.meta.get_progress_token();
        let over_http = || context.extensions.get::<Parts>()?.extensions.get();
        let started = context.extensions.get().or_else(over_http).and_then(Started::take);
        let Running { mut answer, reports } = started.unwrap_or_else(|| {
            Running::new(self.host(&context).clone(), &mut params, token.is_some())
        });
        if let Some((token, reports)) = token.zip(reports) {
            answer = Box::pin(progress::report(context.peer, token, reports, answer));
        }
        tokio::select! {
            biased;
            answer = answer => Ok(answer?.into()),
            () = context.ct.cancelled() => Err(cancelled()),
        }
    }

    /// A session that began with `initialize` is told of changes without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let (mut changes, peer) = (self.changes(), context.peer);
        // A task of its own, so that rmcp does not wait for it when the input ends.
        tokio::spawn(async move {
            while let Some((tools, texts)) = changes.next().await {
                // These fail only for a client that has gone.
                if tools {
                    peer.notify_tool_list_changed().await.ok();
                }
                if texts {
                    peer.notify_prompt_list_changed().await.ok();
                    peer.notify_resource_list_changed().await.ok();
                }
            }
        });
    }

    fn accepted_subscription_filter(
        &self,
        requested: &SubscriptionFilter,
    ) -> Option<SubscriptionFilter> {
        // rmcp narrows this to what `get_info` offers.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let (mut changes, sink) = (self.later_changes(), context.sink());
        let forwarding = async {
            while let Some((tools, texts)) = changes.next().await {
                // These fail only for a client that did not ask about that list, or has gone.
                if tools {
                    sink.notify_tool_list_changed().await.ok();
                }
                if texts {
                    sink.notify_prompt_list_changed().await.ok();
                    sink.notify_resource_list_changed().await.ok();
                }
            }
        };
        tokio::select! {
            () = forwarding => Ok(()),
            () = context.cancelled() => Ok(()),
        }
    }
}

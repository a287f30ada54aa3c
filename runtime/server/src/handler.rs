//! What rmcp asks of a server.

use plugpen_host::{Host, ServedTool};
use rmcp::model::{
    CallToolRequestParams, CallToolResponse, Implementation, ListToolsResult,
    PaginatedRequestParams, ServerCapabilities, ServerConfig, SubscriptionFilter, Tool,
    ToolAnnotations,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, RoleServer, ServerHandler};
use tokio::sync::watch;

use crate::calls::{Running, Started, protocol_error};
use crate::{attachments, progress};

pub(crate) struct Handler {
    pub host: Host,
    /// Marked each time that the served tools change.
    pub changes: watch::Receiver<()>,
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(
            ServerCapabilities::builder().enable_tools().enable_tool_list_changed().build(),
        )
        .with_server_info(Implementation::new("plugpen", env!("CARGO_PKG_VERSION")))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let served = self.host.served_tools().map_err(protocol_error)?;
        let tools = served.into_iter().map(|ServedTool { tool, read_only, open_world }| {
            Tool::new(tool.name, tool.description, tool.parameters).with_annotations(
                ToolAnnotations::new().read_only(read_only).open_world(open_world),
            )
        });
        Ok(ListToolsResult::with_all_items(tools.chain([attachments::tool()]).collect()))
    }

    async fn call_tool(
        &self,
        mut params: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let token = context.meta.get_progress_token();
        let started = context.extensions.get().and_then(|Started(running)| running.lock().take());
        let Running { mut answer, reports } = started
            .unwrap_or_else(|| Running::new(self.host.clone(), &mut params, token.is_some()));
        if let Some((token, reports)) = token.zip(reports) {
            answer = Box::pin(progress::report(context.peer, token, reports, answer));
        }
        tokio::select! {
            biased;
            answer = answer => Ok(answer?.into()),
            () = context.ct.cancelled() => Err(ErrorData::internal_error("the call was cancelled", None)),
        }
    }

    /// A session that began with `initialize` is told of changes without asking.
    async fn on_initialized(&self, context: NotificationContext<RoleServer>) {
        let mut changes = self.changes.clone();
        // A task of its own, so that rmcp does not wait for it when the input ends.
        tokio::spawn(async move {
            while changes.changed().await.is_ok()
                && context.peer.notify_tool_list_changed().await.is_ok()
            {}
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
        let mut changes = self.changes.clone();
        changes.mark_unchanged();
        let forwarding = async {
            while changes.changed().await.is_ok() {
                // This fails only for a client that did not ask about tools, or has gone.
                context.sink().notify_tool_list_changed().await.ok();
            }
        };
        tokio::select! {
            () = forwarding => Ok(()),
            () = context.cancelled() => Ok(()),
        }
    }
}

"""All that the decorators have registered, checked and ready to run."""

from . import _settings, _tools, hooks
from ._errors import DefinitionError
from ._output import to_json
from ._shapes import Json


class Plugin:
    def __init__(self) -> None:
        self.tools = _tools.by_name(_tools.registered)
        self.hooks = hooks.by_name(hooks.registered)
        if not self.tools and not self.hooks:
            raise DefinitionError(
                "the plugin offers nothing. Put `@tool` or `@hook` on a function. "
                "IM adapters and session sources can be written only in Rust for now"
            )
        if len(_settings.registered) > 1:
            names = " and ".join(f"`{cls.__name__}`" for cls in _settings.registered)
            raise DefinitionError(f"{names} are each `Settings`. Merge them into one class")
        shared: Json = {}
        if _settings.registered:
            shared["settings"] = _settings.definition(_settings.registered[0])
        tools = [tool.definition() for tool in self.tools.values()]
        named_hooks = [hook.definition(name) for name, hook in self.hooks.items()]
        self.tool_definitions = to_json({"tools": tools, **shared})
        self.hook_definitions = to_json({"hooks": named_hooks, **shared})

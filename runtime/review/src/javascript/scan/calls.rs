//! Walks a call: what is called, and what it is handed.

use oxc_ast::ast::{Argument, Expression};
use oxc_span::{GetSpan, Span};

use super::Scanner;
use super::apis::{self, FORWARDED_REQUIRE};
use super::methods::{from_codes, method, pushed};
use super::value::{DOWNLOADED, HOME, Value};
use crate::javascript::Power;

/// In the names of the helpers that bundlers wrap around `require(...)`.
const INTEROP: [&str; 5] = ["__toESM", "__toModule", "_interop", "__importStar", "__importDefault"];

impl Scanner<'_> {
    pub(super) fn call(
        &mut self,
        callee: &Expression<'_>,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        let callee = callee.get_inner_expression();
        if callee.is_function() {
            // It is called where it stands, so its first parameter is known.
            let values = self.arguments(arguments, &Value::Unknown, true);
            let is_followed = |index, value: &Value| index == 0 && value.api() == Some("require");
            let others = values.iter().enumerate().filter(|&(index, it)| !is_followed(index, it));
            others.for_each(|(_, value)| self.escape(value, span));
            self.handed = values.into_iter().next().unwrap_or_default();
            let function = self.value(callee);
            return self.call_value(&function, callee, &[], span);
        }
        let Some(member) = callee.as_member_expression() else {
            let function = self.value(callee);
            return self.call_value(&function, callee, arguments, span);
        };
        let (object, key) = self.object_and_key(member);
        match (&object, key.as_deref()) {
            (Value::Api(name), Some(key @ ("call" | "apply" | "bind" | "then" | "catch")))
                if &**name != "Reflect" =>
            {
                self.call_indirectly(name, key, arguments, span)
            }
            (Value::Text(_) | Value::Either(_) | Value::List(_), key)
                if key != Some("constructor") =>
            {
                let item = if object.items().is_empty() { &object } else { &Value::Unknown };
                let handed = Value::tainted(item.taint());
                let values = self.arguments(arguments, &handed, false);
                if let (Expression::Identifier(id), Some("push")) = (member.object(), key) {
                    self.scopes.update(&id.name, |list| pushed(&list, &values));
                }
                if handed != Value::Unknown {
                    // As in `.then(eval)`.
                    let apis = values.iter().filter_map(Value::api);
                    apis.for_each(|name| {
                        drop(self.call_api(name, std::slice::from_ref(&handed), span))
                    });
                }
                method(&object, key.unwrap_or_default(), &values)
            }
            (_, key) => {
                let function = self.member(&object, key, member.span());
                self.call_value(&function, callee, arguments, span)
            }
        }
    }

    fn call_value(
        &mut self,
        function: &Value,
        callee: &Expression<'_>,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        if let Value::Api(name) = function {
            let is_client = apis::power(name) == Some(Power::Network) && !name.contains("erve");
            let keeps_to_itself = matches!(
                &**name,
                "util.promisify"
                    | "String"
                    | "Promise.resolve"
                    | "Reflect.get"
                    | "Object.hasOwn"
                    | "Proxy"
            );
            let handed = Value::tainted(is_client.then_some(DOWNLOADED));
            let mut values = self.arguments(arguments, &handed, keeps_to_itself);
            if name.starts_with("String.fromC") {
                values = vec![from_codes(arguments)];
            }
            return self.call_api(name, &values, span);
        }
        let name = match callee {
            Expression::Identifier(id) => Some(id.name.as_str()),
            _ => None,
        };
        let any_name = name.or_else(|| callee.as_member_expression()?.static_property_name());
        let is_interop = any_name.is_some_and(|name| INTEROP.iter().any(|it| name.starts_with(it)));
        let values = self.arguments(arguments, &Value::Unknown, is_interop);
        match (values.first(), function) {
            (Some(module @ Value::Api(_)), _) if is_interop => {
                values[1..].iter().for_each(|value| self.escape(value, span));
                // A helper that is the package's own could do anything with it.
                if module.api().and_then(apis::power) != Some(Power::Files) {
                    self.escape(module, span);
                }
                module.clone()
            }
            // Such a helper, minified.
            (Some(module @ Value::Api(api)), _)
                if apis::module(api).is_some()
                    && matches!(arguments[0], Argument::CallExpression(_)) =>
            {
                module.clone()
            }
            // A `require` that came by a way that was not followed.
            (Some(module @ Value::Text(text)), _)
                if name.is_some() && matches!(&**text, "child_process" | "node:child_process") =>
            {
                self.import(module, span)
            }
            (first, _) => {
                if let Some(path) = first.filter(|_| name.is_some()) {
                    self.note_credentials(path.spellings().filter(|it| it.starts_with(HOME)), span);
                }
                match function {
                    Value::Function(Some(returned)) => Value::clone(returned),
                    _ => Value::Unknown,
                }
            }
        }
    }

    fn call_indirectly(
        &mut self,
        name: &str,
        how: &str,
        arguments: &[Argument<'_>],
        span: Span,
    ) -> Value {
        let api = Value::Api(name.into());
        let handed = if how == "then" { &api } else { &Value::Unknown };
        let values = self.arguments(arguments, handed, false);
        let forwards =
            |it: &Argument<'_>| it.as_expression().is_some_and(|it| it.is_specific_id("arguments"));
        match (how, values.as_slice()) {
            ("apply", _) if name == "require" && arguments.iter().any(forwards) => {
                Value::Api(FORWARDED_REQUIRE.into())
            }
            ("apply", [_, list]) => self.call_api(name, list.items(), span),
            ("call" | "apply", _) => self.call_api(name, values.get(1..).unwrap_or_default(), span),
            ("bind", [_, bound @ ..]) if !bound.is_empty() => {
                self.call_api(name, bound, span);
                api
            }
            ("then", [Value::Function(Some(returned)), ..]) => Value::clone(returned),
            ("then", _) => {
                if !matches!(values.first(), Some(Value::Function(_))) {
                    self.escape(&api, span);
                }
                Value::Unknown
            }
            _ => api,
        }
    }

    /// A function among them is `handed` its first parameter.
    fn arguments(
        &mut self,
        arguments: &[Argument<'_>],
        handed: &Value,
        are_followed: bool,
    ) -> Vec<Value> {
        let mut values = Vec::with_capacity(arguments.len());
        for argument in arguments {
            match (argument, argument.as_expression()) {
                (Argument::SpreadElement(spread), _) => self.spread(spread, &mut values),
                (_, Some(function)) if function.is_function() => {
                    self.handed = handed.clone();
                    values.push(self.value(function));
                }
                (_, Some(expression)) if are_followed => values.push(self.value(expression)),
                (_, expression) => values.extend(expression.map(|it| self.let_go(it))),
            }
        }
        values
    }
}

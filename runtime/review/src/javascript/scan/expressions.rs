//! Walks expressions, and works out their values on the way.

use std::borrow::Cow;
use std::rc::Rc;

use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::{GetSpan, Span};

use super::Scanner;
use super::value::{MAX_ITEMS, Value, Worth};

/// The key under which an object holds what was spread into it.
const SPREAD: &str = "...";

impl Scanner<'_> {
    /// For a value that goes where it is not followed.
    pub(super) fn let_go(&mut self, expression: &Expression<'_>) -> Value {
        let value = self.value(expression);
        self.escape(&value, expression.span());
        value
    }

    pub(super) fn value(&mut self, expression: &Expression<'_>) -> Value {
        match expression.get_inner_expression() {
            Expression::Identifier(id) if self.read_piece(&id.name, id.span, ("[", "]")) => {
                Value::Unknown
            }
            Expression::Identifier(id) => self.named(&id.name),
            Expression::StringLiteral(string) => Value::literal(&string.value),
            Expression::TemplateLiteral(template) => self.template(template),
            Expression::NullLiteral(_) => Value::Nothing,
            Expression::ImportMeta(_) => Value::Api("import.meta".into()),
            Expression::ArrayExpression(array) => self.array(array),
            Expression::ObjectExpression(object) => self.object(object),
            Expression::FunctionExpression(function) => self.function(function),
            Expression::ArrowFunctionExpression(arrow) => self.arrow(arrow),
            Expression::AssignmentExpression(assignment) => self.assignment(assignment),
            Expression::AwaitExpression(it) => self.value(&it.argument),
            Expression::CallExpression(it) => self.call(&it.callee, &it.arguments, it.span),
            Expression::NewExpression(it) => self.call(&it.callee, &it.arguments, it.span),
            Expression::TaggedTemplateExpression(it) => {
                let (tag, text) = (self.value(&it.tag), self.template(&it.quasi));
                tag.api().map_or(Value::Unknown, |name| self.call_api(name, &[text], it.span))
            }
            Expression::ImportExpression(import) => {
                let name = self.value(&import.source);
                import.options.iter().for_each(|options| self.visit_expression(options));
                self.import(&name, import.span)
            }
            Expression::ChainExpression(chain) => match &chain.expression {
                ChainElement::CallExpression(it) => self.call(&it.callee, &it.arguments, it.span),
                ChainElement::TSNonNullExpression(it) => self.value(&it.expression),
                other => other.as_member_expression().map_or(Value::Unknown, |it| self.access(it)),
            },
            Expression::UnaryExpression(it) => {
                self.value(&it.argument);
                Value::Unknown
            }
            Expression::BinaryExpression(it) => {
                let (left, right) = (self.value(&it.left), self.value(&it.right));
                let is_sum = it.operator == BinaryOperator::Addition;
                if is_sum { left.join("", &right) } else { Value::Unknown }
            }
            Expression::LogicalExpression(it) => {
                let (left, right) = (self.value(&it.left), self.value(&it.right));
                if it.operator.is_and() { right } else { self.either(left, Some(right), it.span) }
            }
            Expression::ConditionalExpression(it) => {
                self.value(&it.test);
                let (first, second) = (self.value(&it.consequent), self.value(&it.alternate));
                self.either(first, Some(second), it.span)
            }
            Expression::SequenceExpression(it) => {
                it.expressions.iter().fold(Value::Unknown, |_, each| self.value(each))
            }
            other => match other.as_member_expression() {
                Some(member) => self.access(member),
                None => {
                    walk_js::walk_expression(self, other);
                    Value::Unknown
                }
            },
        }
    }

    fn named(&mut self, name: &str) -> Value {
        self.scopes.read(name).unwrap_or_else(|| self.global(name))
    }

    /// Only one of two APIs can be followed further, so the other counts as used here.
    pub(super) fn either(&mut self, first: Value, second: Option<Value>, span: Span) -> Value {
        let Some(second) = second else { return first };
        if first.api().is_some() && first != second {
            self.escape(&second, span);
        }
        first.or(second)
    }

    pub(super) fn access(&mut self, member: &MemberExpression<'_>) -> Value {
        let (object, key) = self.object_and_key(member);
        self.member(&object, key.as_deref(), member.span())
    }

    pub(super) fn object_and_key<'a>(
        &mut self,
        member: &MemberExpression<'a>,
    ) -> (Value, Option<Cow<'a, str>>) {
        let object = self.value(member.object());
        let key = match member {
            MemberExpression::StaticMemberExpression(it) => Some(it.property.name.as_str().into()),
            MemberExpression::ComputedMemberExpression(it) => match &it.expression {
                Expression::NumericLiteral(index) if !object.items().is_empty() => {
                    Some(index.value.to_string().into())
                }
                key => self.value(key).exact().map(Into::into),
            },
            MemberExpression::PrivateFieldExpression(_) => None,
        };
        (object, key)
    }

    pub(super) fn key<'a>(&mut self, key: &PropertyKey<'a>) -> Option<Cow<'a, str>> {
        match key {
            PropertyKey::StaticIdentifier(id) => Some(id.name.as_str().into()),
            _ => self.value(key.as_expression()?).exact().map(Into::into),
        }
    }

    fn template(&mut self, template: &TemplateLiteral<'_>) -> Value {
        let mut parts = template
            .quasis
            .iter()
            .map(|quasi| Value::literal(quasi.value.cooked.as_ref().unwrap_or(&quasi.value.raw)));
        let first = parts.next().unwrap_or_default();
        template.expressions.iter().zip(parts).fold(first, |text, (expression, part)| {
            text.join("", &self.let_go(expression)).join("", &part)
        })
    }

    fn array(&mut self, array: &ArrayExpression<'_>) -> Value {
        let mut items = Vec::new();
        for element in &array.elements {
            match element {
                ArrayExpressionElement::SpreadElement(it) => self.spread(it, &mut items),
                _ => {
                    items.push(element.as_expression().map_or(Value::Unknown, |it| self.let_go(it)))
                }
            }
            if items.len() > MAX_ITEMS {
                let rest = items.drain(MAX_ITEMS - 1..).find_map(|item| item.taint());
                items.push(Value::tainted(rest));
            }
        }
        Value::List(items.into())
    }

    pub(super) fn spread(&mut self, spread: &SpreadElement<'_>, items: &mut Vec<Value>) {
        match self.let_go(&spread.argument) {
            Value::List(inner) => items.extend_from_slice(&inner),
            other => items.push(Value::tainted(other.taint())),
        }
    }

    fn object(&mut self, object: &ObjectExpression<'_>) -> Value {
        let mut known = Vec::new();
        for property in &object.properties {
            let (key, value) = match property {
                ObjectPropertyKind::SpreadProperty(it) => {
                    (Some(SPREAD.into()), self.let_go(&it.argument))
                }
                ObjectPropertyKind::ObjectProperty(it) => match (&it.value, self.key(&it.key)) {
                    (Expression::Identifier(id), _)
                        if it.shorthand && self.read_piece(&id.name, id.span, ("({", "})")) =>
                    {
                        continue;
                    }
                    (Expression::BooleanLiteral(flag), Some(key))
                        if flag.value && key == "shell" =>
                    {
                        (Some(key), Value::text("sh"))
                    }
                    (value, key) => (key, self.let_go(value)),
                },
            };
            if let Some(key) =
                key.filter(|_| known.len() < MAX_ITEMS && value.worth() > Worth::None)
            {
                known.push((Rc::from(key), value));
            }
        }
        if known.is_empty() { Value::Unknown } else { Value::Object(known.into()) }
    }
}

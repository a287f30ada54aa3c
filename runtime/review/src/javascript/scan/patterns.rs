//! Gives values to names, in declarations and assignments.

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;
use oxc_span::{GetSpan, Span};

use super::Scanner;
use super::value::Value;

impl Scanner<'_> {
    pub(super) fn assignment(&mut self, assignment: &AssignmentExpression<'_>) -> Value {
        let value = self.value(&assignment.right);
        match &assignment.left {
            AssignmentTarget::AssignmentTargetIdentifier(id)
                if assignment.operator == AssignmentOperator::Addition =>
            {
                self.scopes.update(&id.name, |old| old.join("", &value));
            }
            target => self.assign(target, value.clone()),
        }
        value
    }

    fn assign(&mut self, target: &AssignmentTarget<'_>, value: Value) {
        match target {
            AssignmentTarget::AssignmentTargetIdentifier(id) => {
                self.set(&id.name, id.span, value, |old, new| new.or(old));
            }
            AssignmentTarget::ObjectAssignmentTarget(object) if object.rest.is_none() => {
                object.properties.iter().for_each(|it| self.assign_property(it, &value));
            }
            _ => {
                match target.as_member_expression() {
                    Some(member) => drop(self.access(member)),
                    None => self.visit_assignment_target(target),
                }
                self.escape(&value, target.span());
            }
        }
    }

    fn assign_property(&mut self, property: &AssignmentTargetProperty<'_>, object: &Value) {
        match property {
            AssignmentTargetProperty::AssignmentTargetPropertyIdentifier(it) => {
                it.init.iter().for_each(|default| self.visit_expression(default));
                let value = self.member(object, Some(&it.binding.name), it.span);
                self.set(&it.binding.name, it.span, value, |old, new| new.or(old));
            }
            AssignmentTargetProperty::AssignmentTargetPropertyProperty(it) => {
                let key = self.key(&it.name);
                let value = self.member(object, key.as_deref(), it.span);
                match it.binding.as_assignment_target() {
                    Some(target) => self.assign(target, value),
                    None => {
                        self.visit_assignment_target_maybe_default(&it.binding);
                        self.escape(&value, it.span);
                    }
                }
            }
        }
    }

    pub(super) fn bind(&mut self, pattern: &BindingPattern<'_>, value: Value) {
        match pattern {
            BindingPattern::BindingIdentifier(id) => self.initialise(id, value),
            BindingPattern::AssignmentPattern(it) => {
                let default = self.value(&it.right);
                let value = self.either(value, Some(default), it.span);
                self.bind(&it.left, value);
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let key = self.key(&property.key);
                    let part = self.member(&value, key.as_deref(), property.span);
                    self.bind(&property.value, part);
                }
                object.rest.iter().for_each(|rest| self.bind(&rest.argument, value.clone()));
            }
            BindingPattern::ArrayPattern(array) => {
                let other = Value::tainted(value.taint());
                for (index, element) in array.elements.iter().enumerate() {
                    let item = value.items().get(index).unwrap_or(&other);
                    element.iter().for_each(|element| self.bind(element, item.clone()));
                }
                array.rest.iter().for_each(|rest| self.bind(&rest.argument, other.clone()));
            }
        }
    }

    pub(super) fn initialise(&mut self, id: &BindingIdentifier<'_>, value: Value) {
        // What it holds already was learnt in an earlier pass.
        self.set(
            &id.name,
            id.span,
            value,
            |old, new| if old.worth() > new.worth() { old } else { new },
        );
    }

    fn set(&mut self, name: &str, span: Span, value: Value, keep: fn(Value, Value) -> Value) {
        let api = value.api().is_some().then(|| value.clone());
        let mut displaced = None;
        let is_declared = self.scopes.update(name, |old| {
            displaced = (api.is_some() && old.api().is_some() && old != value).then(|| old.clone());
            keep(old, value)
        });
        displaced.iter().for_each(|old| self.escape(old, span));
        // An earlier piece may use the name, and is not read again.
        let is_out_of_sight = |api: &Value| {
            !is_declared
                || (self.is_in_pieces && !matches!(api.api(), Some("require" | "process.env")))
        };
        if let Some(api) = api.filter(is_out_of_sight) {
            self.escape(&api, span);
        }
    }
}

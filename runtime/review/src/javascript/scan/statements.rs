//! Walks statements: scopes, declarations, imports and exports.

use std::cell::Cell;
use std::mem;
use std::rc::Rc;

use oxc_allocator::ArenaVec;
use oxc_ast::ast::*;
use oxc_ast_visit::{VisitJs, walk_js};
use oxc_span::GetSpan;
use oxc_syntax::scope::{ScopeFlags, ScopeId};

use super::Scanner;
use super::apis::FORWARDED_REQUIRE;
use super::hoisting::declare;
use super::value::Value;

impl<'a> VisitJs<'a> for Scanner<'_> {
    fn enter_scope(&mut self, _: ScopeFlags, _: &Cell<Option<ScopeId>>) {
        self.scopes.enter();
    }

    fn leave_scope(&mut self) {
        self.scopes.leave();
    }

    /// Reached where the value goes somewhere that is not followed.
    fn visit_expression(&mut self, expression: &Expression<'a>) {
        self.let_go(expression);
    }

    fn visit_statements(&mut self, statements: &ArenaVec<'a, Statement<'a>>) {
        statements.iter().for_each(|statement| self.hoist(statement));
        walk_js::walk_statements(self, statements);
    }

    fn visit_expression_statement(&mut self, statement: &ExpressionStatement<'a>) {
        let value = self.value(&statement.expression);
        if value.api() == Some(FORWARDED_REQUIRE) {
            self.escape(&value, statement.span);
        }
    }

    fn visit_if_statement(&mut self, statement: &IfStatement<'a>) {
        self.value(&statement.test);
        self.visit_statement(&statement.consequent);
        statement.alternate.iter().for_each(|alternate| self.visit_statement(alternate));
    }

    fn visit_for_of_statement(&mut self, statement: &ForOfStatement<'a>) {
        let list = self.let_go(&statement.right);
        self.scopes.enter();
        self.visit_for_statement_left(&statement.left);
        if let ForStatementLeft::VariableDeclaration(declaration) = &statement.left
            && let Some(BindingPattern::BindingIdentifier(id)) =
                declaration.declarations.first().map(|declarator| &declarator.id)
        {
            let item = self.member(&list, None, statement.right.span());
            self.initialise(id, item);
        }
        self.visit_statement(&statement.body);
        self.scopes.leave();
    }

    fn visit_return_statement(&mut self, statement: &ReturnStatement<'a>) {
        statement.argument.iter().for_each(|argument| self.give_back(argument));
    }

    fn visit_variable_declaration(&mut self, declaration: &VariableDeclaration<'a>) {
        for declarator in declaration.declarations.iter().filter(|_| !declaration.declare) {
            if let BindingPattern::BindingIdentifier(id) = &declarator.id
                && self.read_piece(&id.name, id.span, ("var ", ";"))
            {
                continue;
            }
            if !declaration.kind.is_var() {
                declare(&mut self.scopes, &declarator.id);
            }
            let value = declarator.init.as_ref().map_or(Value::Nothing, |init| self.value(init));
            self.bind(&declarator.id, value);
        }
    }

    fn visit_catch_parameter(&mut self, parameter: &CatchParameter<'a>) {
        declare(&mut self.scopes, &parameter.pattern);
        self.bind(&parameter.pattern, Value::Unknown);
    }

    fn visit_function(&mut self, function: &Function<'a>, _: ScopeFlags) {
        let value = self.function(function);
        if let Some(id) = function.id.as_ref().filter(|_| function.body.is_some())
            && value != Value::Function(None)
        {
            self.initialise(id, value);
        }
    }

    fn visit_static_block(&mut self, block: &StaticBlock<'a>) {
        self.scopes.enter();
        self.hoist_variables(&block.body, false);
        self.visit_statements(&block.body);
        self.scopes.leave();
    }

    fn visit_property_definition(&mut self, property: &PropertyDefinition<'a>) {
        if let PropertyKey::StaticIdentifier(key) = &property.key {
            self.read_piece(&key.name, key.span, ("(class{", "})"));
        }
        walk_js::walk_property_definition(self, property);
    }

    /// It was read when it was hoisted.
    fn visit_import_declaration(&mut self, _: &ImportDeclaration<'a>) {}

    fn visit_ts_import_equals_declaration(&mut self, import: &TSImportEqualsDeclaration<'a>) {
        if let TSModuleReference::ExternalModuleReference(module) = &import.module_reference
            && import.import_kind.is_value()
        {
            let module = self.import(&Value::literal(&module.expression.value), import.span);
            self.scopes.declare(&import.id.name, import.id.span.start);
            self.initialise(&import.id, module);
        }
    }

    fn visit_export_all_declaration(&mut self, export: &ExportAllDeclaration<'a>) {
        if export.export_kind.is_value() {
            let module = self.import(&Value::literal(&export.source.value), export.span);
            self.escape(&module, export.span);
        }
    }

    fn visit_export_from_declaration(&mut self, export: &ExportFromDeclaration<'a>) {
        if export.export_kind.is_value() {
            let module = self.import(&Value::literal(&export.source.value), export.span);
            for specifier in &export.specifiers {
                let value = self.member(&module, Some(&specifier.local.name()), specifier.span);
                self.escape(&value, specifier.span);
            }
        }
    }

    fn visit_export_specifier(&mut self, specifier: &ExportSpecifier<'a>) {
        let value = self.scopes.read(&specifier.local.name()).unwrap_or_default();
        self.escape(&value, specifier.span);
    }

    fn visit_export_declaration(&mut self, export: &ExportDeclaration<'a>) {
        self.visit_declaration(&export.declaration);
        if let Declaration::VariableDeclaration(variables) = &export.declaration {
            for id in variables.declarations.iter().flat_map(|it| it.id.get_binding_identifiers()) {
                let value = self.scopes.read(&id.name).unwrap_or_default();
                self.escape(&value, id.span);
            }
        }
    }
}

impl Scanner<'_> {
    pub(super) fn function(&mut self, function: &Function<'_>) -> Value {
        let own_name = function.id.as_ref().filter(|_| function.is_expression());
        self.within_function(own_name, &function.params, |this| {
            function.body.iter().for_each(|body| this.function_body(body));
        })
    }

    pub(super) fn arrow(&mut self, arrow: &ArrowFunctionExpression<'_>) -> Value {
        self.within_function(None, &arrow.params, |this| match &arrow.body {
            ArrowFunctionBody::FunctionBody(body) => this.function_body(body),
            body => body.as_expression().into_iter().for_each(|body| this.give_back(body)),
        })
    }

    fn within_function(
        &mut self,
        own_name: Option<&BindingIdentifier<'_>>,
        parameters: &FormalParameters<'_>,
        walk_body: impl FnOnce(&mut Self),
    ) -> Value {
        let outer_returned = mem::replace(&mut self.returned, Value::Nothing);
        let mut handed = mem::take(&mut self.handed);
        self.scopes.enter();
        own_name.iter().for_each(|id| self.scopes.declare(&id.name, id.span.start));
        for parameter in &parameters.items {
            self.visit_decorators(&parameter.decorators);
            let default = parameter.initializer.as_ref().map(|default| self.value(default));
            let value = self.either(mem::take(&mut handed), default, parameter.span);
            declare(&mut self.scopes, &parameter.pattern);
            self.bind(&parameter.pattern, value);
        }
        if let Some(parameter) = &parameters.rest {
            declare(&mut self.scopes, &parameter.rest.argument);
            self.bind(&parameter.rest.argument, Value::Unknown);
        }
        walk_body(self);
        self.scopes.leave();
        match mem::replace(&mut self.returned, outer_returned) {
            Value::Nothing | Value::Unknown | Value::Function(_) => Value::Function(None),
            returned if returned.api() == Some(FORWARDED_REQUIRE) => Value::Api("require".into()),
            returned => Value::Function(Some(Rc::new(returned))),
        }
    }

    fn function_body(&mut self, body: &FunctionBody<'_>) {
        self.hoist_variables(&body.statements, false);
        self.visit_statements(&body.statements);
    }

    fn give_back(&mut self, expression: &Expression<'_>) {
        let value = self.value(expression);
        // Bundlers wrap `require` in functions, and what those return is followed.
        if !matches!(value.api(), Some("require" | FORWARDED_REQUIRE)) {
            self.escape(&value, expression.span());
        }
        self.returned = mem::take(&mut self.returned).or(value);
    }
}

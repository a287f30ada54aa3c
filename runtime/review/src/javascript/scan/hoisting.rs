//! Declares a scope's names before its statements are walked, since they hold from its start.

use oxc_ast::ast::*;
use oxc_ast_visit::VisitJs;
use oxc_syntax::scope::ScopeFlags;

use super::Scanner;
use super::scopes::Scopes;
use super::value::Value;

impl Scanner<'_> {
    pub(super) fn hoist_variables(&mut self, statements: &[Statement<'_>], is_top: bool) {
        let mut hoister = Hoister { scopes: &mut self.scopes, is_top };
        statements.iter().for_each(|statement| hoister.visit_statement(statement));
    }

    /// Declares what a statement adds to its block.
    pub(super) fn hoist(&mut self, statement: &Statement<'_>) {
        let declaration = match statement {
            Statement::ImportDeclaration(import) => return self.import_names(import),
            Statement::ExportDeclaration(export) => Some(&export.declaration),
            _ => statement.as_declaration(),
        };
        let id = match declaration.filter(|declaration| !declaration.declare()) {
            Some(Declaration::VariableDeclaration(variables)) if !variables.kind.is_var() => {
                let declarators = variables.declarations.iter();
                return declarators.for_each(|it| declare(&mut self.scopes, &it.id));
            }
            Some(Declaration::FunctionDeclaration(it)) if it.body.is_some() => it.id.as_ref(),
            Some(Declaration::ClassDeclaration(class)) => class.id.as_ref(),
            _ => None,
        };
        id.iter().for_each(|id| self.scopes.declare(&id.name, id.span.start));
    }

    fn import_names(&mut self, import: &ImportDeclaration<'_>) {
        if import.import_kind.is_type() {
            return;
        }
        let module = self.import(&Value::literal(&import.source.value), import.span);
        for specifier in import.specifiers.iter().flatten() {
            let value = match specifier {
                ImportDeclarationSpecifier::ImportSpecifier(it) if it.import_kind.is_type() => {
                    continue;
                }
                ImportDeclarationSpecifier::ImportSpecifier(it) => {
                    self.member(&module, Some(&it.imported.name()), it.span)
                }
                _ => module.clone(),
            };
            let local = specifier.local();
            self.scopes.declare(&local.name, local.span.start);
            self.initialise(local, value);
        }
    }
}

pub(super) fn declare(scopes: &mut Scopes, pattern: &BindingPattern<'_>) {
    let mut one = |id: &BindingIdentifier<'_>| scopes.declare(&id.name, id.span.start);
    match pattern {
        BindingPattern::BindingIdentifier(id) => one(id),
        _ => pattern.get_binding_identifiers().into_iter().for_each(one),
    }
}

/// Declares each `var` of a function, whatever block it is in.
struct Hoister<'s> {
    scopes: &'s mut Scopes,
    is_top: bool,
}

impl<'a> VisitJs<'a> for Hoister<'_> {
    fn visit_expression(&mut self, _: &Expression<'a>) {}
    fn visit_function(&mut self, _: &Function<'a>, _: ScopeFlags) {}
    fn visit_class(&mut self, _: &Class<'a>) {}
    fn visit_ts_module_block(&mut self, _: &TSModuleBlock<'a>) {}

    fn visit_variable_declaration(&mut self, variables: &VariableDeclaration<'a>) {
        let are_hoisted = variables.kind.is_var() && !variables.declare;
        for declarator in variables.declarations.iter().filter(|_| are_hoisted) {
            // CommonJS passes these in, and a bare `var` does not clear a parameter.
            let is_passed_in = |name: Ident<'_>| matches!(name.as_str(), "require" | "module");
            let is_bare = self.is_top && declarator.init.is_none();
            if !(is_bare && declarator.id.get_identifier_name().is_some_and(is_passed_in)) {
                declare(self.scopes, &declarator.id);
            }
        }
    }
}

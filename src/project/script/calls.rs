//! Calls in all of Nim's spellings: `f(a, b)`, `f a, b`, `a.f(b)`, `a.f`, `f"a"` and operators.

use super::{Call, Evaluator, Scope, Value, name_of, names_in};
use crate::project::cfg::{and, or};
use crate::project::paths::normalize;
use crate::syntax::{Node, NodeKind};
use crate::text::Name;

struct Invocation<'t> {
    name: Name,
    /// A trailing block is the last.
    arguments: Vec<Node<'t>>,
    node: Node<'t>,
}

impl<'t> Invocation<'t> {
    fn of(node: Node<'t>) -> Option<Invocation<'t>> {
        let parts: Vec<_> = node.children().collect();
        let (name, arguments) = match (node.kind(), &parts[..]) {
            (NodeKind::Name, _) => (name_of(node), Vec::new()),
            (NodeKind::Dot, &[module, name])
                if module.is_name("system") || module.is_name("os") =>
            {
                (name_of(name), Vec::new())
            }
            (NodeKind::Dot, &[operand, name]) | (NodeKind::Prefix, &[name, operand]) => {
                (name_of(name), vec![operand])
            }
            (NodeKind::Infix, &[left, operator, right]) => (name_of(operator), vec![left, right]),
            (NodeKind::Index, _) => (Name::new("[]"), parts),
            (
                NodeKind::Call | NodeKind::Command | NodeKind::StringCall | NodeKind::BlockCall,
                [callee, rest @ ..],
            ) => {
                let is_call = matches!(callee.kind(), NodeKind::Call | NodeKind::Command);
                let is_direct = !is_call || node.kind() == NodeKind::BlockCall;
                let inner = is_direct.then(|| Invocation::of(*callee))??;
                (inner.name, [&inner.arguments, rest].concat())
            }
            _ => return None,
        };
        Some(Invocation { name, arguments, node })
    }
}

impl Evaluator<'_> {
    pub(super) fn call(&mut self, node: Node) -> Option<Value> {
        if let Some(value) =
            (node.kind() == NodeKind::Name).then(|| self.variable(&name_of(node))).flatten()
        {
            return Some(value);
        }
        let call = Invocation::of(node)?;
        match (call.name.as_str(), &call.arguments[..]) {
            ("defined", [symbol]) => Some(Value::of_truth(self.host.is_defined(symbol.text()))),
            ("declared" | "compiles" | "before" | "after", _) => None,
            ("and" | "or", &[left, right]) => {
                let combine = if call.name.as_str() == "and" { and } else { or };
                Some(Value::of_truth(combine(
                    self.evaluate(left).truth(),
                    self.evaluate(right).truth(),
                )))
            }
            ("--", words) => {
                let word = |node: &Node| {
                    let literal = node.first_child().filter(|_| node.kind() == NodeKind::Block);
                    let literal = literal.unwrap_or(*node).string_value();
                    Value::Text(literal.unwrap_or_else(|| node.text().to_owned()))
                };
                self.tell_host("switch", &words.iter().map(word).collect::<Vec<_>>(), node)
            }
            ("add" | "&=", &[target, addition]) => {
                let is_unset =
                    target.kind() == NodeKind::Name && self.variable(&name_of(target)).is_none();
                // nimble's lists, such as `bin`, start out empty.
                let before = if is_unset { Value::List(Vec::new()) } else { self.evaluate(target) };
                let after = before.joined(self.evaluate(addition));
                self.assign(target, after)
            }
            ("task", &[name, description, body]) => self.task(name, description, body),
            ("withdir", &[directory, body]) => {
                let directory = self.evaluate(directory).shown();
                let inner = self.working_directory.join(directory);
                let outer = std::mem::replace(&mut self.working_directory, normalize(&inner));
                let value = self.evaluate(body);
                self.working_directory = outer;
                Some(value)
            }
            _ => self.call_with_values(&call),
        }
    }

    fn call_with_values(&mut self, call: &Invocation) -> Option<Value> {
        let mut values = Vec::new();
        let mut named = Scope::default();
        for &argument in &call.arguments {
            match argument.kind() {
                // Whether the callee runs its block is up to it: `feature`, `dev`, any template.
                NodeKind::Block => values.push(self.perhaps(|this| this.evaluate(argument))),
                NodeKind::EqualsPair => {
                    let value = self.evaluate(argument.children().nth(1)?);
                    named.insert(name_of(argument.first_child()?), value);
                }
                _ => values.push(self.evaluate(argument)),
            }
        }
        let name = call.name.as_str();
        let Some((file, range)) = self.routines.get(&call.name).cloned() else {
            return self
                .builtin(name, &values)
                .or_else(|| self.tell_host(name, &values, call.node));
        };
        let routine = file.tree.covering(range);
        self.in_file(&file, |this| this.enter(routine, values, named))
    }

    fn enter(&mut self, routine: Node, values: Vec<Value>, mut named: Scope) -> Option<Value> {
        let mut values = values.into_iter();
        let mut scope = Scope::default();
        for definition in routine.child(NodeKind::Params).into_iter().flat_map(Node::children) {
            for name in names_in(definition) {
                let default = || Some(self.evaluate(definition.child(NodeKind::Value)?));
                let value = values.next().or_else(|| named.remove(&name)).or_else(default);
                scope.insert(name, value.unwrap_or(Value::Unknown));
            }
        }
        let result = Name::new("result");
        let initial = Value::default_of(routine.child(NodeKind::Type).map_or_default(Node::text));
        scope.insert(result.clone(), initial.clone());
        let body = routine.child(NodeKind::Block)?;
        let last = body.children().last();
        let returns_early =
            body.descendants().any(|it| it.kind() == NodeKind::Return && Some(it) != last);
        self.within(scope, |this| {
            if returns_early {
                this.perhaps(|this| this.evaluate(body));
                return None;
            }
            match this.evaluate(body) {
                Value::Unknown => this.variable(&result).filter(|value| *value != initial),
                value => Some(value),
            }
        })
    }

    /// Follows the body too, for the commands in it, and then forgets what it assigned.
    fn task(&mut self, name: Node, description: Node, body: Node) -> Option<Value> {
        let title = name.string_value().unwrap_or_else(|| name.text().trim_matches('`').to_owned());
        let arguments = [Value::Text(title.clone()), self.evaluate(description)];
        self.tell_host("task", &arguments, name);
        self.steps += self.outcome.globals.values().map(Value::size).sum::<usize>() / 64;
        let (globals, routines) = (self.outcome.globals.clone(), self.routines.clone());
        let (included, gaps) = (self.outcome.included.len(), self.outcome.gaps.len());
        let outer = self.task.replace(title);
        self.within(Scope::default(), |this| this.evaluate(body));
        (self.task, self.outcome.globals, self.routines) = (outer, globals, routines);
        self.outcome.included.truncate(included);
        self.outcome.gaps.truncate(gaps);
        None
    }

    fn tell_host(&mut self, name: &str, arguments: &[Value], node: Node) -> Option<Value> {
        self.host.call(&Call {
            name,
            arguments,
            is_certain: self.is_certain,
            task: self.task.as_deref(),
            working_directory: &self.working_directory,
            source: node.text(),
        });
        None
    }
}

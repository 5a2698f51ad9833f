//! Starts from every macro that is known, and warns of each that has given no fact.
//!
//! The front-end plugin lists all macros. Without it, those are known that clang has annotated.

use std::collections::BTreeMap;

use anyhow::Result;
use rustc_hash::FxHashSet;

use super::{
    stated::Stated,
    text::{Note, Role, Subject, Text},
};
use crate::{ModuleEditor, View, ir::*};

const NO_CARRIER: &str = "this file's code has no variable, function or access that it applies to";
const NO_CODE: &str = "clang generates no code for this statement";
const UNMARKED: &str =
    "with this sanitizer, some of the accesses that it applies to cannot be told";

/// One macro of the front end's list.
struct Written {
    subject: Subject,
    name: String,
    file: String,
    line: u32,
    /// A header also serves other files, so its macros are due only where they are used.
    is_due: bool,
    is_unmarked: bool,
}

/// The list, by the macros' numbers.
pub(super) struct Balance(BTreeMap<u32, Written>);

fn why_none(subject: Subject) -> &'static str {
    if subject == Subject::Declaration { NO_CARRIER } else { NO_CODE }
}

impl Balance {
    /// Reads all annotations, and adds the globals that they came in to `storage`.
    pub fn open<'ir>(
        m: &mut ModuleEditor<'ir>,
        storage: &mut Vec<Global<'ir>>,
    ) -> Result<(Self, Vec<Stated<'ir>>)> {
        let module = m.module();
        let mut list: BTreeMap<u32, Written> = BTreeMap::new();
        let mut ambiguous: FxHashSet<u32> = FxHashSet::default();
        let mut others: Vec<(Annotation<'ir>, Text)> = Vec::new();
        for annotation in module.annotations() {
            let Some(text) = Text::parse(&annotation.text) else { continue };
            storage.extend(annotation.globals());
            let Text { subject, name, number: Some(number), note: Some(Note { role, .. }) } = &text
            else {
                others.push((annotation, text));
                continue;
            };
            // A macro is listed before anything else is said of it.
            match (role, list.get_mut(number)) {
                (&Role::Written { ref file, line, is_in_header }, _) => {
                    let (subject, name, file) = (*subject, name.clone(), file.clone());
                    let (is_due, is_unmarked) = (!is_in_header, false);
                    list.insert(
                        *number,
                        Written { subject, name, file, line, is_due, is_unmarked },
                    );
                }
                (Role::User(user), Some(it)) => {
                    it.is_due |= module.function(user).is_some_and(|user| !user.is_declaration())
                }
                (Role::Unmarked, Some(it)) => it.is_unmarked = true,
                (Role::Initializer, Some(_)) => _ = ambiguous.insert(*number),
                _ => others.push((annotation, text)),
            }
        }
        if let Some(notes) = module.global("pw.notes") {
            m.set_linkage(notes, Linkage::Private);
            storage.push(notes);
        }
        let stated = others.into_iter().map(|(mut annotation, text)| {
            // clang gives the line of what is annotated, which may only have the macro's type.
            if let Some(it) = text.number.and_then(|number| list.get(&number)) {
                (annotation.file, annotation.line) = (it.file.clone(), it.line);
            }
            let mut stated = Stated::read(m, annotation, text)?;
            stated.is_ambiguous = stated.number.is_some_and(|it| ambiguous.contains(&it));
            Ok(stated)
        });
        let stated = stated.collect::<Result<_>>()?;
        Ok((Self(list), stated))
    }

    pub fn close<'ir>(self, view: &View<'ir>, stated: &[Stated<'ir>]) {
        // clang annotates a field anew at each access, and one fact settles them all.
        fn macro_of<'a>(it: &'a Stated<'_>) -> (&'a str, &'a str, u32) {
            (&it.annotation.text, &it.annotation.file, it.annotation.line)
        }
        let fields = stated.iter().filter(|it| it.subject == Subject::Declaration);
        let mut settled: FxHashSet<_> = fields.filter(|it| it.is_settled()).map(macro_of).collect();
        for it in stated.iter().filter(|it| it.number.is_none() && !it.is_settled()) {
            if settled.insert(macro_of(it)) {
                it.note_unplaced(view, why_none(it.subject));
            }
        }

        let settled: FxHashSet<u32> =
            stated.iter().filter(|it| it.is_settled()).filter_map(|it| it.number).collect();
        let mut list: Vec<(u32, Written)> = Vec::from_iter(self.0);
        list.sort_by(|(_, a), (_, b)| (&a.file, a.line).cmp(&(&b.file, b.line)));
        for (number, it) in list {
            if it.is_due && (it.is_unmarked || !settled.contains(&number)) {
                let why = if it.is_unmarked { UNMARKED } else { why_none(it.subject) };
                let keeper = &view.scope.run.shared.keeper;
                keeper.note_unplaced(view.module(), &it.name, &it.file, it.line, why);
            }
        }
    }
}

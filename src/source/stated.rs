//! A fact as one macro states it, and how it is written on a carrier.

use anyhow::{Context, Result, anyhow, ensure};

use super::{Bound, BoundSource, form::Form};
use crate::{
    Edit, Fact, ModuleEditor, View,
    analysis::changes::Level,
    fact::{
        Carrier, Kind,
        decode::decode,
        encode::{Stored, encode},
        erased::FactType,
        holder::FactKind,
        is_valid_name,
        record::{Entry, Source, Status},
    },
    ir::*,
};

/// Which macro it was.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Subject {
    Declaration,
    Statement,
    Loop,
}

impl Subject {
    pub fn of(text: &str) -> Option<(Self, &str)> {
        let prefixes = [
            ("pw.fact.", Self::Declaration),
            ("pw.stmt.", Self::Statement),
            ("pw.loop.", Self::Loop),
        ];
        prefixes
            .into_iter()
            .find_map(|(prefix, subject)| Some((subject, text.strip_prefix(prefix)?)))
    }
}

pub(super) struct Stated<'ir> {
    pub annotation: Annotation<'ir>,
    pub subject: Subject,
    pub kind: FactKind,
    ty: Option<FactType>,
    value: Stored<'ir>,
    source: Source<'ir>,
}

/// One of the macro's arguments, by the kind that the header puts after it.
fn argument<'ir>(
    types: Types<'ir>,
    value: Constant<'ir>,
    kind: Option<i128>,
) -> Option<Stored<'ir>> {
    if let Some(text) = value.pointed_string() {
        return Some(Some(types.metadata_string(text)));
    }
    match (value.as_int(), kind?) {
        (Some(int), 2) => encode(types, &(int != 0)),
        (Some(_), 1) => encode(types, &value.as_uint()?),
        (Some(int), _) => encode(types, &int),
        (None, _) => encode(types, &value.as_float()?),
    }
    .ok()
}

impl<'ir> Stated<'ir> {
    /// `None` for someone else's annotation.
    pub fn read(view: &View<'ir>, annotation: Annotation<'ir>) -> Result<Option<Self>> {
        let Some((subject, name)) = Subject::of(&annotation.text) else { return Ok(None) };
        let (types, ty) = (view.types(), view.scope.run.shared.keeper.fact_type(name));
        let value = || -> Result<Stored<'ir>> {
            ensure!(is_valid_name(name), "a name has only ASCII letters, digits, `_`, `-` and `.`");
            ensure!(
                name != Bound::NAME || subject == Subject::Loop,
                "it goes on a loop, with `PW_LOOP`"
            );
            let mut operands: Vec<Stored<'ir>> = vec![Some(types.metadata_string("args"))];
            for (pair, number) in annotation.arguments.chunks(2).zip(1..) {
                let value = argument(types, pair[0], pair.get(1).and_then(|kind| kind.as_int()));
                operands.push(value.with_context(|| {
                    format!("argument {number} is no integer, `float`, `double` or `char` string")
                })?);
            }
            let arguments = Some(types.global_tuple(&operands));
            ty.map_or(Ok(arguments), |ty| ty.convert(types, arguments))
                .map_err(|why| anyhow!("its arguments do not fit: {why}"))
        };
        let value = value()
            .with_context(|| format!("{}:{}: fact `{name}`", annotation.file, annotation.line))?;
        let source = Source::new(types, &annotation.file, annotation.line, false);
        Ok(Some(Self { kind: FactKind::new(types, name), subject, ty, value, source, annotation }))
    }

    /// Warns that the fact was not set, and counts it as lost.
    pub fn note_unplaced(&self, view: &View<'ir>, why: &str) {
        let Annotation { file, line, .. } = &self.annotation;
        let keeper = &view.scope.run.shared.keeper;
        keeper.note_unplaced(view.module(), self.kind.fact(), file, *line, why);
    }

    /// The globals that only the annotation may need, each before those that it names.
    pub fn storage(&self) -> Vec<Global<'ir>> {
        let strings = self
            .annotation
            .arguments
            .iter()
            .filter_map(|each| each.underlying_object().as_global());
        self.annotation.storage.iter().copied().chain(strings).collect()
    }
}

/// A stated fact, and one of the carriers that it goes on.
pub(super) struct Placement<'a, 'ir> {
    pub stated: &'a Stated<'ir>,
    pub carrier: Carrier<'ir>,
    /// That of the loop, if the carrier is one.
    pub form: Form,
}

impl<'a, 'ir> Placement<'a, 'ir> {
    pub fn new(stated: &'a Stated<'ir>, carrier: Carrier<'ir>) -> Self {
        Self { stated, carrier, form: Form::default() }
    }

    /// Of two facts with one name that do not merge, the one that is written first stays.
    pub fn write(&self, m: &mut ModuleEditor<'ir>) -> Result<()> {
        let Self { stated, carrier, form } = *self;
        if carrier.is_erased() {
            return Ok(());
        }
        let Annotation { file, line, .. } = &stated.annotation;
        let (facts, types) = (m.scope.facts(), m.types());
        let old = facts.entry(&stated.kind, carrier);
        let mut source = Some(if form.counts_body {
            Source::new(types, file, *line, true)
        } else {
            stated.source
        });
        let value = match (carrier, old) {
            (Carrier::Loop(of), _) if stated.kind.fact() == Bound::NAME => {
                // The macro counts runs of the body, and the fact counts back edges.
                let Bound(runs) = decode(stated.value)?;
                let bound = Bound(runs.saturating_sub(form.is_tested_last.into()));
                if old.is_some_and(|old| decode(old.value).is_ok_and(|old: Bound| old <= bound)) {
                    return Ok(());
                }
                m.set_fact(of, BoundSource { file: file.clone(), line: *line })?;
                encode(types, &bound)?
            }
            (_, Some(old)) => {
                source = old.source.or(source);
                let merged =
                    stated.ty.map(|ty| ty.merge(types, old.value, stated.value)).transpose();
                let failed = |why| {
                    anyhow!(
                        "{file}:{line}: fact `{}`: its `merge` failed: {why}",
                        stated.kind.fact()
                    )
                };
                merged.map_err(failed)?.flatten().unwrap_or(old.value)
            }
            (_, None) => stated.value,
        };
        let of_value =
            stated.subject == Subject::Declaration && !matches!(carrier, Carrier::Function(_));
        let status = match stated.ty {
            Some(ty) if ty.kind() == Kind::Claim => facts.claim(carrier),
            ty if of_value || ty.is_some_and(|ty| ty.describes_value) => Status::Value,
            _ => Status::Label,
        };
        m.scope.note(carrier.function(), Level::Facts);
        let entry = Entry { source, ..Entry::new(status, value) };
        facts
            .write(&stated.kind, carrier, Some(entry))
            .map_err(|why| anyhow!("{file}:{line}: {why}"))
    }
}

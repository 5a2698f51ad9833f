//! Reading and writing transient state.

use std::rc::Rc;

use crate::{
    Result, View,
    fact::{
        Carrier,
        record::{Entry, Status},
    },
};

impl<'ir> View<'ir> {
    /// The carrier's transient state of type `T`; see [`Edit::set_transient`](crate::Edit::set_transient).
    #[track_caller]
    pub fn transient<T: 'static>(&self, carrier: impl Into<Carrier<'ir>>) -> Option<Rc<T>> {
        let (carrier, table) = (carrier.into(), &self.scope.run.shared.transients);
        assert!(!carrier.is_erased(), "this instruction or block was erased");
        if let Carrier::Loop(of) = carrier {
            self.scope.settle_loops(of.header().function());
        }
        let entry = self.scope.facts().entry(&table.kind::<T>(self.types()), carrier)?;
        let number = usize::try_from(entry.value?.as_constant()?.as_uint()?).ok()?;
        table.values.borrow().get(number)?.clone().downcast().ok()
    }

    pub(super) fn write_transient<T: 'static>(
        &self,
        carrier: Carrier<'ir>,
        value: Option<T>,
    ) -> Result<()> {
        let (table, types) = (&self.scope.run.shared.transients, self.types());
        let entry = value.map(|value| {
            let mut values = table.values.borrow_mut();
            values.push(Rc::new(value));
            let number = types.metadata_constant(types.i64().const_int(values.len() as i64 - 1));
            Entry::new(Status::Label, Some(number))
        });
        let kind = table.kind::<T>(types);
        self.scope.run.shared.keeper.keep_kind(&kind.name);
        self.scope.facts().write(&kind, carrier, entry).map_err(crate::Error::edit)
    }
}

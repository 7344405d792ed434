//! Finding a repository's tables, and creating those that are missing.

use std::sync::Mutex;

use chunkwise_core::{Error, Result};
use jiff::tz::TimeZone;

use super::tables::{Kind, SCHEMA_VERSION, Tables};
use super::{RepositorySettings, SqlRepository, views};
use crate::Database;
use crate::connection::{Connection, Fields};

impl SqlRepository {
    pub(super) fn on(
        mut connection: Box<dyn Connection>,
        database: &Database,
        mut settings: RepositorySettings,
        create: bool,
    ) -> Result<Option<Self>> {
        let dialect = database.dialect();
        let mut tables = Tables::new(&settings, dialect)?;
        let instances = tables.batch("JOB_INSTANCE");
        connection.require_rollback(&instances)?;
        let behind = views::behind(&mut *connection, &instances)?;
        // Before our own are looked for, or those that another launch creates meanwhile would seem Spring Batch's.
        let mut found = connection.locate(&instances)?;
        let mut own = connection.locate(&tables.own("REPOSITORY"))?;
        // Our own tables belong beside the real ones, where every user of those finds the same leases.
        if let Some(behind) = behind.as_ref().filter(|_| own.is_none()) {
            settings = settings.schema(&behind.schema);
            tables = Tables::new(&settings, dialect)?;
            own = connection.locate(&tables.own("REPOSITORY")).map_err(|error| {
                error.about(format_args!("{instances} is a view")).with_hint(
                    "add a view for each CHUNKWISE_ table too, or grant the use of those tables",
                )
            })?;
            found = connection.locate(&tables.batch("JOB_INSTANCE"))?;
        }
        let located = match (&own, found) {
            (Some(own), _) => own.clone(),
            (None, Some(found)) if tables.is_springs(&mut *connection, &found)? => found,
            (None, _) if create => {
                own.insert(tables.create(&mut *connection, &settings, Kind::Own)?).clone()
            }
            (None, _) => return Ok(None),
        };
        tables.pin_own_schema(&located);
        tables.pin_batch_schema(&located);
        if behind.is_some() {
            tables.reach_through_views(&mut *connection, &instances)?;
        }
        tables.transactional().try_for_each(|table| connection.require_rollback(&table))?;
        let kind = own.map_or(Ok(Kind::Spring), |own| tables.identify(&mut *connection, &own))?;
        if kind == Kind::Spring {
            let zone = settings.zone.clone().unwrap_or_else(TimeZone::system);
            tables.meet_spring(&mut *connection, zone)?;
        }
        if create {
            tables.require_own(&mut *connection, &settings)?;
        }
        let database = Database { checkpoint_table: tables.own("CHECKPOINT"), ..database.clone() };
        let (connection, spares, shared) =
            (Mutex::new(connection), Mutex::default(), Mutex::default());
        Ok(Some(Self { database, settings, tables, connection, spares, shared }))
    }
}

impl Tables {
    pub fn has_own(&self) -> bool {
        self.id.get().is_some()
    }

    /// Adds our own tables to Spring Batch's, unless they are there.
    pub fn require_own(
        &self,
        connection: &mut dyn Connection,
        settings: &RepositorySettings,
    ) -> Result<()> {
        if self.has_own() {
            return Ok(());
        }
        let located = self.create(connection, settings, Kind::Spring)?;
        self.identify(connection, &located).map(drop)
    }

    /// Returns the full name of the table that has the repository's id.
    fn create(
        &self,
        connection: &mut dyn Connection,
        settings: &RepositorySettings,
        kind: Kind,
    ) -> Result<String> {
        let mut ddl = self.ddl(kind);
        // Asking to create a schema takes a right that using one does not.
        if let Some((exists, create)) = settings.schema_statements(self.dialect)
            && connection.query(&exists.sql, &exists.values)?.is_empty()
        {
            ddl.insert_str(0, &create);
        }
        connection.create(&ddl).map_err(|error| {
            let flag = if kind == Kind::Spring { " --spring" } else { "" };
            let hint =
                format!("`chunkwise schema sql{flag}` prints them for someone who may create them");
            error.about("cannot create the repository's tables").with_hint(hint)
        })?;
        let located = connection.locate(&self.own("REPOSITORY"))?;
        located.ok_or_else(|| Error::config("the repository's tables have vanished"))
    }

    /// Takes the repository's id from the table `located`, and returns its kind.
    fn identify(&self, connection: &mut dyn Connection, located: &str) -> Result<Kind> {
        let row = connection.query(&format!("SELECT * FROM {located}"), &[])?.pop();
        let mut row = Fields::of(row.ok_or_else(|| Error::config(format!("{located} is empty")))?);
        let (id, version): (String, _) = (row.take()?, row.count()?);
        if version > SCHEMA_VERSION {
            return Err(Error::config(format!(
                "the repository has schema version {version}, which is newer than this release's {SCHEMA_VERSION}"
            ))
            .with_hint("upgrade chunkwise"));
        }
        self.id.get_or_init(|| id);
        Ok(row.take::<Option<String>>()?.map_or(Kind::Own, |_| Kind::Spring))
    }
}

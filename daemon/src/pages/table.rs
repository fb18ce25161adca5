use maud::{Markup, Render, html};

/// A row for each item, described column by column.
pub struct Table<'a, T> {
    items: &'a [T],
    columns: Vec<Column>,
    if_empty: &'a str,
}

struct Column {
    title: &'static str,
    cells: Vec<Markup>,
    is_number: bool,
    is_minor: bool,
}

impl<'a, T> Table<'a, T> {
    pub fn new(items: &'a [T], if_empty: &'a str) -> Self {
        Self { items, columns: Vec::new(), if_empty }
    }

    pub fn column<R: Render>(mut self, title: &'static str, cell: impl Fn(&'a T) -> R) -> Self {
        let cells = self.items.iter().map(|item| cell(item).render()).collect();
        self.columns.push(Column { title, cells, is_number: false, is_minor: false });
        self
    }

    /// A column that is aligned to the right.
    pub fn number<R: Render>(self, title: &'static str, cell: impl Fn(&'a T) -> R) -> Self {
        self.column(title, cell).with_last(|column| column.is_number = true)
    }

    /// Leaves the last column out on a phone.
    pub fn minor(self) -> Self {
        self.with_last(|column| column.is_minor = true)
    }

    fn with_last(mut self, change: fn(&mut Column)) -> Self {
        self.columns.last_mut().map(change);
        self
    }
}

impl<T> Render for Table<'_, T> {
    fn render(&self) -> Markup {
        if self.items.is_empty() {
            return html! { p.empty { (self.if_empty) } };
        }
        let head = html! { @for it in &self.columns { th.number[it.is_number].minor[it.is_minor] { (it.title) } } };
        let cells = |row: usize| {
            html! { @for it in &self.columns { td.number[it.is_number].minor[it.is_minor] { (it.cells[row]) } } }
        };
        html! {
            div.scroll {
                table { thead { tr { (head) } } tbody { @for row in 0..self.items.len() { tr { (cells(row)) } } } }
            }
        }
    }
}

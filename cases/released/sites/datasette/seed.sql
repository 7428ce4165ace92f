create table authors (id integer primary key, name text);
create table books (id integer primary key, title text, _author integer references authors(id));
insert into authors values (1, 'Austen'), (2, 'Borges');
insert into books values (1, 'Emma', 1), (2, 'Persuasion', 1), (3, 'Ficciones', 2);
create virtual table books_fts using fts4(title, content="books");
insert into books_fts (rowid, title) select id, title from books;

create table statement (
  account text,
  id      text,
  opening numeric not null,
  closing numeric not null,
  digest  text not null unique,
  primary key (account, id)
);

create table entry (
  account   text,
  statement text,
  line      integer,
  booked    date not null,
  amount    numeric not null,
  currency  char(3) not null,
  reference text not null,
  primary key (account, statement, line),
  foreign key (account, statement) references statement
);

-- Amounts are text, which is how SQLite keeps a decimal exactly.
create table bill (bill_id integer primary key, customer text not null, due_date text not null, amount text not null);
create table payment (reference text primary key, bill_id integer not null references bill, amount text not null);
create table late_fee (bill_id integer primary key references bill, charged_on text not null, amount text not null);

insert into bill values
  (1001, 'Harbour Bakery', '2025-01-10', '412.80'),
  (1002, 'Ada Okafor', '2025-01-10', '88.15'),
  (1003, 'Lindqvist Dairy', '2025-01-12', '1290.00'),
  (1004, 'Tomás Herrera', '2025-01-12', '64.30'),
  (1005, 'Northside Laundry', '2025-01-14', '733.45'),
  (1006, 'Mei Tanaka', '2099-01-01', '51.90');

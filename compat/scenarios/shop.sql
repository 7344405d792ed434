CREATE TABLE orders (
    id integer PRIMARY KEY,
    customer text NOT NULL,
    quantity integer NOT NULL,
    price numeric(8, 2) NOT NULL
);
CREATE TABLE archive (LIKE orders INCLUDING ALL);
INSERT INTO archive
SELECT n, (ARRAY['Ada', 'Grace', 'Hopper, Grace'])[n % 3 + 1], n % 5, n * 1.25 FROM generate_series(1, 20) AS n;
CREATE TABLE totals (customer text PRIMARY KEY, quantity integer NOT NULL);
INSERT INTO totals VALUES ('Ada', 0), ('Grace', 0), ('Hopper, Grace', 0);

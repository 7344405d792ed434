CREATE TABLE orders (
    id          INTEGER PRIMARY KEY,
    customer_id INTEGER NOT NULL,
    name        TEXT    NOT NULL,
    email       TEXT    NOT NULL,
    price       TEXT    NOT NULL, -- A numeric column would store amounts as floats.
    quantity    INTEGER NOT NULL CHECK (quantity > 0),
    ordered_on  TEXT    NOT NULL,
    status      TEXT    NOT NULL,
    total       TEXT
);

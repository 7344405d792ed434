CREATE TABLE orders (
    id          bigint         PRIMARY KEY,
    customer_id bigint         NOT NULL,
    name        text           NOT NULL,
    email       text           NOT NULL,
    price       decimal(12, 2) NOT NULL,
    quantity    integer        NOT NULL CHECK (quantity > 0),
    ordered_on  date           NOT NULL,
    status      text           NOT NULL,
    total       decimal(14, 2)
);

-- One expression to a line, over the columns in sample.rs.

-- Syntax
1 +
1 < 2 < 3
b = b = b
i == 7
i NOT NULL
i IN ()
CASE WHEN b THEN 1
lower(t) FILTER
lower(t,)
lower(DISTINCT t)
lower(t ORDER BY t)
lower(t) IGNORE NULLS
floor(d, 2)
try_cast(t AS integer)

-- Types
t + 1
t = i
i AND b
NOT t
i || i
f % 2
round(f, 2)
lower(i)
lower(t, t)
nullif(i)
day + day
day + d
day::integer
clock::date
doc = doc
i LIKE '7'
coalesce(i, t)
CASE WHEN i THEN 1 END
CASE WHEN b THEN 1 ELSE day END
i + INTERVAL '1 day'
extract(hour FROM day)
day >= 'soon'
i = '1.5'
CASE WHEN b THEN 1 ELSE 'x' END

-- Values
i / 0
i % 0
d / 0
d % 0.0
f / 0
div(d, 0)
9223372036854775807 + i
-9223372036854775808 / (i - 8)
abs(-9223372036854775801 - i)
f * 1e308
1e-308 / (f * 1e300)
sqrt(-d)
sqrt(-f)
(-d) ^ 0.5
(d - d) ^ -1
d ^ 1000000
t::integer
'1.5'::integer
'2023-02-29'::date
(d * 1e18)::bigint
(f * 1e19)::bigint
(i * 10000)::smallint
(i * 1000000000)::int4
d::numeric(3,2)
99.995::numeric(4,2)
t::json
substr(t, 1, -1)
split_part(t, 'l', 0)
chr(0)
chr(55296)
t LIKE 'H\'
t LIKE 'H' ESCAPE 'ab'
t ~ '('
t ~ '[a'
regexp_like(t, 'a', 'g')
regexp_substr(t, 'a', 0)
make_date(2023, 2, 29)
date_trunc('dow', ts)
to_date('2023-02-29', 'YYYY-MM-DD')
to_date('x', 'YYYY')
to_timestamp('2024 13:00', 'YYYY HH12:MI')
ts AT TIME ZONE 'Mars/Olympus'
day + INTERVAL 'soon'

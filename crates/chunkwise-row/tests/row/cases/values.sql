-- One expression to a line, over the columns in sample.rs.

-- Precedence
1 + 2 * 3 - 4 / 2 % 3
10 - 4 - 3
-2 ^ 2
-f ^ 2
2 ^ 3 ^ 2
2 * 3 ^ 2
2 ^ -1
- -i + +i
i*-1<-1
i % -3>=-1
i<>-1
i=-1
i != -1
'a' || 1 + 2
1 + 2 || 'a'
'a' || 'b' = 'ab'
'ab' LIKE 'a' || '%'
'a' || 'b' ~ 'ab'
'ab' ~ 'a' || 'x'
true = t ~ 'H'
t ~ 'x' = false
t !~* 'h' IS NULL
true = t LIKE 'H%'
true = i BETWEEN 1 AND 9
i BETWEEN 1 AND 9 = false
i BETWEEN 1 + 1 AND 2 * 4 AND b
false = i IN (7)
NOT i = 7
NOT b IS NULL
NOT b AND false
NOT NOT b
b = NOT b
true OR true AND false
i = 7 IS TRUE
i + 1 IS NULL
i IS NULL = b
i IS DISTINCT FROM 3 + 4 AND b
b IS DISTINCT FROM i = 7
-d::integer
-2.5::bigint
ts AT TIME ZONE 'Asia/Tokyo' + INTERVAL '1 day'
tz::timestamp AT TIME ZONE 'Asia/Tokyo' AT TIME ZONE 'UTC'

-- Literals
NULL
'text'
'it''s' || E'\t\u00e9' || $$a'b$$ || U&'\00e9'
.5 + 5. + 1e3 + 1.50E-2
-9223372036854775808
9223372036854775808
1 /* a /* nested */ comment */ + 2
DATE '2024-01-31'
TIME '01:02'
TIMESTAMP '2024-01-31T01:02:03.5'
TIMESTAMPTZ '2024-01-31 01:02'
TIMESTAMP WITH TIME ZONE '2024-01-31 01:02+05:30'
DOUBLE PRECISION '1e20'
NUMERIC '1.50'
day >= '2024-01-01'
'7' = i
d * '2'
i / '2'
day - '2024-01-01'
tz < '2024-03-31 02:00+02'
b AND 'yes'
NULL + i
NULL = NULL
'a' < 'B'

-- Numbers
-7 / 2
-7 % 2
-9223372036854775808 % -1
d * i
d / 3
1 / 3.0
100000 / 3.0
0 / 3.0
1.0 / 30000
d % -0.7
d + f
0.1 + 0.2
0.1::float + 0.2
1e23::float
615394719363465.25::float
1000000000000000.25::float
mod(i, 4) + mod(d, 4)
div(d, -0.7)
div(i, 2)
abs(-i) + abs(-d) + abs(-f)
sign(-d)
sign(f)
round(d)
round(-2.5)
round(f)
round(i, 2)
round(1250, -2)
round(d, 5)
trunc(-d, 1)
trunc(1999.9, -3)
trunc(f)
floor(-d) || ' ' || ceil(-d) || ' ' || ceiling(d) || ' ' || floor(f) || ' ' || ceil(-0.5)
sqrt(d)
sqrt(0.0)
sqrt(i)
power(i, 2)
round(power(1.05, 1.0 / 12), 12)
round(d ^ -0.5, 12)
round(pow(d, 3), 4)

-- Logic
b AND NULL
b OR NULL
b IS NOT TRUE
b IS FALSE OR b IS NOT FALSE
b IS UNKNOWN
b IS NOT UNKNOWN
doc IS NOT NULL
i IS NOT DISTINCT FROM NULL
i IN (9, 7.0, '3')
i IN (1, NULL)
i NOT IN (1, NULL)
i IN (NULL)
t NOT IN ('a', 'b')
7 IN (d, i)
i NOT BETWEEN 8 AND NULL
day BETWEEN '2024-01-01' AND tz
DATE '9999-12-31' > tz
day < ts
raw > '\x00'
'NaN'::float > f
CASE WHEN i > 9 THEN 'big' WHEN i > 3 THEN 'some' END
CASE i WHEN 1 THEN 1 WHEN 7 THEN d ELSE 0 END
CASE t WHEN NULL THEN day ELSE '2000-01-01' END
CASE WHEN i = 7 THEN 0 ELSE 1 / (i - 7) END
coalesce(NULL, i, 1 / (i - 7), 2.5)
coalesce(day, ts)
nullif(i, 7)
nullif(t, '')
greatest(i, d, NULL, 3)
least(t, 'Z')

-- Casts
CAST(d AS integer)
f::bigint
3.5::float8::int8
(1 / 3::float)::numeric
1e20::float::decimal
d::double precision
d::numeric(3)
d::numeric(6,3)
1250::numeric(3,-2)
32767::smallint
' 12 '::int4
1::boolean
b::int
b::text
t::varchar(11)
t::character varying
'abc'::bytea
'[1, 2]'::json::text
ts::date
tz::time
day::timestamptz
tz::timestamp without time zone

-- Text
lower(t) || upper(t) || UPPER('straße')
initcap('hello wORLD, o''neil 2nd é_é')
length(t) + char_length(t) * 100 + octet_length(t) * 10000
character_length(t) + length(raw)
trim('  a b  ') || ltrim('  a ') || rtrim(' a  ') || btrim(t, 'dH')
trim(BOTH 'xy' FROM 'xyaxy') || trim(LEADING FROM ' a ') || trim(TRAILING 'd' FROM t)
trim('xax', 'x')
substring(t FROM 2 FOR 3) || substring(t FOR 2) || substring(t FROM 8)
substr(t, -1, 4) || substr(t, 0) || substring(t, 20)
left(t, 2) || left(t, -3) || right(t, 4) || right(t, -1)
position('w' IN t) + strpos(t, '') * 10 + strpos(t, 'x')
replace(t, 'l', 'LL') || replace(t, '', 'x')
translate(t, 'lél', 'L')
lpad(t, 15, 'äb') || lpad(t, 2) || rpad(t, 13) || rpad(t, 13, '') || lpad(t, -1)
repeat(t, 2) || repeat(t, -1)
reverse(t)
concat(t, NULL, i, b, day, d)
concat_ws('-', t, NULL, '', i)
concat_ws(t, 1, 2)
t || b || i || tz
raw || '\x01'
split_part(t, 'l', 3) || split_part(t, 'l', -1) || split_part(t, 'l', 9) || split_part(t, '', 1)
starts_with(t, 'Hé')
ascii('é') + ascii('')
chr(128578)
md5(t) || md5(raw)

-- Patterns
t LIKE 'H_llo%'
t NOT LIKE '%l_'
t ILIKE 'hÉ%W_RLD'
'50%' LIKE '50\%'
'5_' LIKE '5#_' ESCAPE '#'
'a\b' LIKE 'a\b' ESCAPE ''
'aX' ILIKE 'AXX' ESCAPE 'X'
t LIKE t
t ~ '^H.llo\s\w+$'
t ~* 'WÖRLD'
t !~ '\d'
t ~ '^[[:alpha:] ]+$'
t ~ '\ywörld\M'
E'a\nb' ~ '^a.b$'
'a{b' ~ 'a{b'
'<' ~ '\<'
']' ~ '[]a]' AND '[' ~ '[a[]' AND '&' ~ '[a&&b]' AND '-' ~ '[a-]' AND ',' ~ '[+--]'
regexp_like(E'a\nb', '^B$', 'in')
regexp_replace(t, 'l', 'L')
regexp_replace(t, '(L+)(x)?', '[\1\2|\&|\\|\q]', 'gi')
regexp_replace('abc', 'b*', 'X', 'g')
regexp_replace('+1 (555) 010', '[^\d]', '', 'g')
regexp_substr(t, '\w+', 1, 2)
regexp_substr(t, '(l)(.)', 5, 1, 'i', 2)
regexp_substr(t, 'x')
substring(t FROM 'w(.)r')
substring(t FROM 'l+')
substring(t, '(x)?l')

-- Dates
day + 1
1 + day
day - 366
day - DATE '1999-12-31'
day + INTERVAL '1 year'
day - INTERVAL '1 month 1 day'
INTERVAL '1.5 hours' + ts
ts + INTERVAL '2 weeks -1d 02:30:00.5'
ts + INTERVAL '3' MONTH
tz - '90 minutes'::interval
day + i * INTERVAL '1 month'
day + -INTERVAL '1 day' * 2
clock + INTERVAL '12 hours'
make_date(2024, 2, 29)
extract(year FROM day) * 100 + extract(MONTH FROM day)
extract('doy' FROM day)
extract(epoch FROM day)
extract(epoch FROM ts)
extract(epoch FROM clock)
extract(second FROM clock)
extract(milliseconds FROM ts)
extract(isoyear FROM tz)
date_part('hour', day)
date_part('second', ts)
date_trunc('month', day)
date_trunc('week', ts)
date_trunc('quarter', tz)
to_char(ts, 'YYYY-MM-DD"T"HH24:MI:SS.MS US')
to_char(day, 'Day, FMDD Month YY|FMDay FMMonth|DY mon|dy MON')
to_char(tz, 'HH12:MI am, FMHH PM, Q IW IYYY ID D DDD')
to_char(clock::time, 'hh24mi')
to_date('31/01/2024', 'DD/MM/YYYY')
to_date('20240131', 'YYYYMMDD')
to_date('1.2.69', 'DD.MM.YY')
to_date('5 MARCH 2024', 'DD Month YYYY')
to_date('Mar-2024', 'Mon YYYY')
to_timestamp('2024-01-31 12:05:06.3 AM', 'YYYY-MM-DD HH12:MI:SS.MS AM')
to_timestamp('2024-01-31T23:05', 'YYYY-MM-DD"T"HH24:MI')
to_timestamp(1700000000.5)
tz AT TIME ZONE 'America/New_York'
day AT TIME ZONE 'Europe/Paris'
TIMESTAMP '2024-03-31 02:30' AT TIME ZONE 'Europe/Paris'
TIMESTAMP '2024-10-27 02:30' AT TIME ZONE 'Europe/Paris'
timezone('utc', ts)

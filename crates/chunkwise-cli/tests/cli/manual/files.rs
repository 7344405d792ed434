//! The pages about files.

use super::page::Page;

pub fn csv(page: &mut Page) {
    page.job("statement");
    let statement =
        b"Extrato;;\n\nDATA;DESCRI\xc7\xc3O;Valor\n31/01/2025;N/D;-1.234,56\nTotal;;1\n";
    page.write("extrato.csv", statement);
    page.run("run job.toml").expect(0);
    assert_eq!(page.read("statement.csv"), "\u{feff}day,text,amount\r\n01/31/2025,,-1234.56\r\n");
}

pub fn intake(page: &mut Page) {
    page.world.repository = Some(page.url.clone());
    page.write("inbox/a.csv", "id\n1\n");
    page.write("inbox/done", "");
    assert_eq!(page.rows(&page.take("intake")), "id\n1\n");
    assert_eq!(page.read("loaded/a.csv"), "id\n1\n");
}

pub fn fixed_width(page: &mut Page) {
    // In EBCDIC, F0 is the digit 0, and D5 a 5 with a minus.
    let mut record = [0xF0; 350];
    record[142] = 0xD5;
    page.write("daily.dat", record);
    assert_eq!(page.rows(&page.take("daily.dat")), "id,day,amount\n0000000000000000,,-0.05\n");

    let bad = b"\xF0\xF0\xF0\xF0\xF4\xF0\xF1\xC3\x96\x86\x99\xF1\xF2\xF3\xF4";
    page.write("bad.dat", [&[0xF0; 1050][..], bad].concat());
    page.rows(
        "mask = ['pin']\nskip = { limit = 1, include = 'data' }
        reader = { type = 'fixed-width', path = 'bad.dat', encoding = 'cp037', fields = [
            { name = 'id', width = 11, type = 'integer' }, { name = 'pin', width = 4 }] }",
    );
    let reject = &page.run("rejects 2 --json").expect(0).json()[0];
    assert_eq!(reject["raw"].as_str().unwrap().trim_end(), page.take("1050:").trim_end());

    page.write("in.csv", "shop,amount\nA,1.50\nA,2\n");
    let reader = "reader = { type = 'csv', path = 'in.csv', types.amount = 'decimal' }";
    page.complete("parameters.day.type = 'date'", &format!("{reader}\n{}", page.take("sales.dat")));
    page.run("run job.toml day=2025-01-31").expect(0);
    let sales = page.read("sales.dat");
    let records: Vec<_> = sales.lines().map(str::trim_end).collect();
    assert_eq!(
        records[..5],
        ["H20250131", "D0000010000000150", "D0000020000000200", "SA   000000000350", "T000005"]
    );
    assert_eq!(records.len(), 10);
}

pub fn json_xml_xlsx(page: &mut Page) {
    let order = r#"{"id": 1, "address": {"city": "Oslo"}, "tags": ["new"], "lines": [2]}"#;
    page.write("orders.json", format!(r#"{{"data": {{"items": [{order}]}}}}"#));
    assert_eq!(page.rows(&page.take("orders.json")), "id,city,first_tag,lines\n1,Oslo,new,[2]\n");

    page.write(
        "statement.xml",
        "<Doc><Stmt><Ntry><Amt Ccy='EUR'>1.50</Amt><NtryDtls><TxDtls><RmtInf>
        <Ustrd>a</Ustrd><Ustrd>b</Ustrd></RmtInf></TxDtls></NtryDtls></Ntry></Stmt></Doc>",
    );
    assert_eq!(page.rows(&page.take("statement.xml")), "amount,currency,second_line\n1.50,EUR,b\n");

    page.write("prices.xlsx", include_bytes!("../prices.xlsx"));
    let prices = page.rows(&page.take("prices.xlsx"));
    assert!(prices.lines().count() == 4 && prices.contains(",19.9,2024-01-31\n"), "{prices}");
}

pub fn lines(page: &mut Page) {
    page.write("ledger.txt", "# January\n0001Bakery    1234.5\n");
    page.complete("", &page.take("ledger.txt"));
    page.run("run job.toml").expect(0);
    assert_eq!(page.read("report.txt"), "Bakery        1,234.50\n");
}

pub fn records(page: &mut Page) {
    page.write("payments.txt", page.take("H;2025-01-31"));
    page.job("payments.txt");
    page.run("run job.toml day=2025-01-31").expect(0);
    assert_eq!(page.read("payments.csv"), page.take("day,branch"));
}

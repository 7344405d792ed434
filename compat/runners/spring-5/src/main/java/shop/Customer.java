package shop;

/** An item that is a record. */
public record Customer(String name, String city) {}

//! The grammar of Java's object serialization. No class is loaded, and no length is trusted.

use std::rc::Rc;

use chunkwise_core::Result;

use super::damaged;

pub(super) const MAGIC: [u8; 4] = [0xAC, 0xED, 0, 5];
pub(super) const NULL: u8 = 0x70;
const REFERENCE: u8 = 0x71;
pub(super) const CLASS_DESCRIPTION: u8 = 0x72;
pub(super) const OBJECT: u8 = 0x73;
pub(super) const STRING: u8 = 0x74;
pub(super) const ARRAY: u8 = 0x75;
const CLASS: u8 = 0x76;
pub(super) const BLOCK: u8 = 0x77;
pub(super) const END_OF_BLOCKS: u8 = 0x78;
const LONG_BLOCK: u8 = 0x7A;
pub(super) const LONG_STRING: u8 = 0x7C;
const PROXY_DESCRIPTION: u8 = 0x7D;
const ENUM: u8 = 0x7E;

/// The flags of a class.
pub(super) const WRITES_MORE: u8 = 1;
pub(super) const SERIALIZABLE: u8 = 2;
pub(super) const EXTERNALIZABLE: u8 = 4;
pub(super) const IN_BLOCKS: u8 = 8;

const FIRST_HANDLE: u32 = 0x7E_0000;
const MAX_DEPTH: usize = 128;
const MAX_SUPERCLASSES: usize = 32;

/// What a field, an array or a collection holds.
#[derive(Clone, Copy)]
pub(super) enum Item {
    Null,
    Whole(i64),
    Float(f32),
    Double(f64),
    Boolean(bool),
    Char(u16),
    /// An index into the stream's nodes.
    Node(usize),
}

pub(super) enum Node {
    Text(String),
    Bytes(Vec<u8>),
    Array(Vec<Item>),
    Object(Box<Object>),
    Class(Rc<Class>),
    /// An enum's constant, a class as a value, or what is still being read.
    Other,
}

pub(super) struct Class {
    name: String,
    flags: u8,
    /// Each with the code of its type.
    fields: Vec<(u8, Rc<str>)>,
    /// The most general first.
    superclasses: Vec<Rc<Class>>,
}

pub(super) struct Object {
    class: Rc<Class>,
    fields: Vec<(Rc<str>, Item)>,
    /// The bytes and the objects that its classes have written by themselves.
    pub data: Vec<u8>,
    pub items: Vec<Item>,
}

impl Object {
    pub fn class(&self) -> &str {
        &self.class.name
    }

    /// How many fields and items it has.
    pub fn size(&self) -> usize {
        self.fields.len() + self.items.len()
    }

    pub fn field(&self, name: &str) -> Option<Item> {
        self.fields.iter().find(|(own, _)| **own == *name).map(|(_, item)| *item)
    }
}

/// The one object in `bytes`, and every node that it leads to.
pub(super) fn parse(bytes: &[u8]) -> Result<(Item, Vec<Node>)> {
    let rest =
        bytes.strip_prefix(&MAGIC).ok_or_else(|| damaged("it is not a serialized Java object"))?;
    let mut parser = Parser { rest, nodes: Vec::new(), depth: 0 };
    let root = parser.item()?;
    if parser.rest.is_empty() {
        Ok((root, parser.nodes))
    } else {
        Err(damaged("more follows its end"))
    }
}

struct Parser<'a> {
    rest: &'a [u8],
    /// In the order of their handles.
    nodes: Vec<Node>,
    depth: usize,
}

impl<'a> Parser<'a> {
    fn bytes(&mut self, count: impl TryInto<usize>) -> Result<&'a [u8]> {
        let taken = count.try_into().ok().and_then(|count| self.rest.split_off(..count));
        taken.ok_or_else(|| damaged("it ends too early"))
    }

    fn take<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N)?.try_into().map_err(damaged)
    }

    fn short_text(&mut self) -> Result<String> {
        let length = u16::from_be_bytes(self.take()?);
        text(self.bytes(length)?)
    }

    fn item(&mut self) -> Result<Item> {
        if self.depth == MAX_DEPTH {
            return Err(damaged(format_args!("its objects are nested more than {MAX_DEPTH} deep")));
        }
        self.depth += 1;
        let item = match self.take()? {
            [NULL] => Item::Null,
            [REFERENCE] => {
                let index = u32::from_be_bytes(self.take()?).wrapping_sub(FIRST_HANDLE) as usize;
                self.nodes
                    .get(index)
                    .ok_or_else(|| damaged("it refers to an object that it lacks"))?;
                Item::Node(index)
            }
            [STRING] => self.node(|parser| parser.short_text().map(Node::Text))?,
            [LONG_STRING] => {
                let length = u64::from_be_bytes(self.take()?);
                self.node(|parser| text(parser.bytes(length)?).map(Node::Text))?
            }
            [tag @ (CLASS_DESCRIPTION | PROXY_DESCRIPTION)] => {
                self.node(|parser| parser.description(tag))?
            }
            [tag @ (OBJECT | ARRAY | ENUM | CLASS)] => {
                let class = self.class()?.ok_or_else(|| damaged("an object has no class"))?;
                self.node(|parser| match tag {
                    OBJECT => parser.object(class),
                    ARRAY => parser.array(&class),
                    ENUM => parser.item().map(|_| Node::Other),
                    _ => Ok(Node::Other),
                })?
            }
            [tag] => {
                return Err(damaged(format_args!("no object begins with the byte {tag:#04x}")));
            }
        };
        self.depth -= 1;
        Ok(item)
    }

    /// A node has its handle before its contents have theirs.
    fn node(&mut self, read: impl FnOnce(&mut Self) -> Result<Node>) -> Result<Item> {
        let index = self.nodes.len();
        self.nodes.push(Node::Other);
        self.nodes[index] = read(self)?;
        Ok(Item::Node(index))
    }

    fn class(&mut self) -> Result<Option<Rc<Class>>> {
        let Item::Node(index) = self.item()? else { return Ok(None) };
        match &self.nodes[index] {
            Node::Class(class) => Ok(Some(Rc::clone(class))),
            _ => Err(damaged("something else stands where a class must")),
        }
    }

    fn description(&mut self, tag: u8) -> Result<Node> {
        let (mut name, mut flags, mut fields) = (String::new(), SERIALIZABLE, Vec::new());
        if tag == PROXY_DESCRIPTION {
            (0..u32::from_be_bytes(self.take()?)).try_for_each(|_| self.short_text().map(drop))?;
        } else {
            name = self.short_text()?;
            // Before them stands the version of the class.
            [.., flags] = self.take::<9>()?;
            for _ in 0..u16::from_be_bytes(self.take()?) {
                let [code] = self.take()?;
                fields.push((code, self.short_text()?.into()));
                if is_object(code) {
                    self.item()?;
                }
            }
        }
        self.blocks(&mut Vec::new(), &mut Vec::new())?;
        let parent = self.class()?;
        let mut superclasses =
            parent.as_ref().map(|it| it.superclasses.clone()).unwrap_or_default();
        superclasses.extend(parent);
        if superclasses.len() > MAX_SUPERCLASSES {
            return Err(damaged(format_args!(
                "a class has more than {MAX_SUPERCLASSES} superclasses"
            )));
        }
        Ok(Node::Class(Rc::new(Class { name, flags, fields, superclasses })))
    }

    fn object(&mut self, class: Rc<Class>) -> Result<Node> {
        let (mut fields, mut data, mut items) = (Vec::new(), Vec::new(), Vec::new());
        let is_external = class.flags & EXTERNALIZABLE != 0;
        for level in class.superclasses.iter().filter(|_| !is_external).chain([&class]) {
            let writes_more = level.flags & (WRITES_MORE | IN_BLOCKS) != 0;
            // Some classes that write themselves leave their fields out.
            let lacks_fields = writes_more
                && level.fields.first().is_some_and(|(code, _)| is_object(*code))
                && matches!(self.rest, [BLOCK | LONG_BLOCK | END_OF_BLOCKS, ..]);
            for (code, name) in level.fields.iter().take_while(|_| !lacks_fields) {
                fields.push((Rc::clone(name), self.value(*code)?));
            }
            if writes_more {
                self.blocks(&mut data, &mut items)?;
            }
        }
        Ok(Node::Object(Box::new(Object { class, fields, data, items })))
    }

    fn array(&mut self, class: &Class) -> Result<Node> {
        let length = u32::from_be_bytes(self.take()?);
        match class.name.as_bytes() {
            b"[B" => Ok(Node::Bytes(self.bytes(length)?.to_vec())),
            [b'[', code, ..] => {
                (0..length).map(|_| self.value(*code)).collect::<Result<_>>().map(Node::Array)
            }
            _ => Err(damaged("an array has the class of something else")),
        }
    }

    fn value(&mut self, code: u8) -> Result<Item> {
        Ok(match code {
            b'B' => Item::Whole(i8::from_be_bytes(self.take()?).into()),
            b'S' => Item::Whole(i16::from_be_bytes(self.take()?).into()),
            b'I' => Item::Whole(i32::from_be_bytes(self.take()?).into()),
            b'J' => Item::Whole(i64::from_be_bytes(self.take()?)),
            b'F' => Item::Float(f32::from_be_bytes(self.take()?)),
            b'D' => Item::Double(f64::from_be_bytes(self.take()?)),
            b'Z' => Item::Boolean(self.take()? != [0]),
            b'C' => Item::Char(u16::from_be_bytes(self.take()?)),
            code if is_object(code) => self.item()?,
            _ => return Err(damaged("a field has no type")),
        })
    }

    fn blocks(&mut self, data: &mut Vec<u8>, items: &mut Vec<Item>) -> Result<()> {
        loop {
            let length = match self.rest {
                [END_OF_BLOCKS, ..] => return self.take::<1>().map(drop),
                [BLOCK, ..] => u32::from(self.take::<2>()?[1]),
                [LONG_BLOCK, ..] => {
                    self.take::<1>().and_then(|_| self.take()).map(u32::from_be_bytes)?
                }
                _ => {
                    items.push(self.item()?);
                    continue;
                }
            };
            data.extend(self.bytes(length)?);
        }
    }
}

fn is_object(code: u8) -> bool {
    matches!(code, b'L' | b'[')
}

/// Java's own UTF-8 encodes each UTF-16 unit by itself.
fn text(mut bytes: &[u8]) -> Result<String> {
    let low = |byte: &u8| u16::from(byte & 0x3F);
    let mut units = Vec::new();
    while !bytes.is_empty() {
        let (unit, rest) = match bytes {
            [a @ ..0x80, rest @ ..] => (u16::from(*a), rest),
            [a @ 0xC0..0xE0, b @ 0x80..0xC0, rest @ ..] => (low(a) << 6 | low(b), rest),
            [a @ 0xE0..0xF0, b @ 0x80..0xC0, c @ 0x80..0xC0, rest @ ..] => {
                (u16::from(a & 0x0F) << 12 | low(b) << 6 | low(c), rest)
            }
            _ => return Err(damaged("a text is not in Java's UTF-8")),
        };
        units.push(unit);
        bytes = rest;
    }
    Ok(String::from_utf16_lossy(&units))
}

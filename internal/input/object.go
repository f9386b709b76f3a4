// Package input reads what people and programs send: JSON documents, query
// strings, times and zones. It takes any spelling that has one meaning, and
// refuses the rest with a *job.Problem that names the field and the cause.
//
// A reader is a function that asks an Object for each field it knows:
//
//	err := input.Read(body, func(o input.Object) {
//		kind = o.Need("kind").Name()
//		delay = o.Get("delay").Duration()
//	})
//
// Whatever it did not ask for is unknown, so it must ask for every field every
// time. The first fault is the one reported, so it need not check as it goes.
package input

import (
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"github.com/ninesharp/ninesharp/api/job"
)

// maxMembers is more than any reader knows, so a larger object has a fault among its first so many.
const maxMembers = 64

// document is the state of one reading. Its slices are stacks that all its
// objects share, so the items of a batch cost no allocation.
type document struct {
	compact []byte
	noun    string // what a member is called in messages
	fault   *job.Problem
	path    []step
	members []member
	asked   []string
	zones   map[string]*time.Location
}

// step leads from an object to a member, or from a list to an item.
type step struct {
	name string
	item int // from 1, or 0 for a member
}

type member struct {
	name, raw string
	at        int
	taken     bool
}

// Read hands the JSON object in data to read and returns the first fault.
// Data is taken as Compact takes it, and blank data is an empty object.
func Read(data []byte, read func(Object)) error {
	text, err := Decode(data)
	if err != nil {
		return err
	}
	if blank(text) {
		text = []byte("{}")
	}
	compact, err := compactText(text)
	if err != nil {
		return err
	}
	d := &document{compact: compact, noun: "field", members: make([]member, 0, 8), asked: make([]string, 0, 20)}
	Value{doc: d, raw: string(compact), depth: -1}.Object(read)
	return d.err()
}

// ReadQuery hands the parameters of a URL's query to read, as text, and returns the first fault.
func ReadQuery(query string, read func(Object)) error {
	values, err := url.ParseQuery(query)
	if err != nil {
		return job.ErrInvalid.Problem("", "the query is not properly percent-encoded: %v", err)
	}
	d := &document{noun: "query parameter"}
	for _, name := range slices.Sorted(maps.Keys(values)) {
		for _, text := range values[name] {
			d.members = append(d.members, member{name: name, raw: quote(text)})
		}
	}
	Object{doc: d, end: len(d.members)}.read(read)
	return d.err()
}

// quote makes a JSON string of text, leaving bytes that are not UTF-8 for the reader to refuse.
func quote(text string) string {
	const hex = "0123456789abcdef"
	b := []byte{'"'}
	for _, c := range []byte(text) {
		if c < ' ' || c == '"' || c == '\\' {
			b = append(b, '\\', 'u', '0', '0', hex[c>>4], hex[c&15])
		} else {
			b = append(b, c)
		}
	}
	return string(append(b, '"'))
}

func (d *document) err() error {
	if d.fault == nil {
		return nil
	}
	return d.fault
}

// Object is a set of named values. It and they are valid until its reader returns.
type Object struct {
	doc        *document
	start, end int // in doc.members
	depth      int
}

// Object hands the value to read. Anything but an object is a fault, null included.
func (v Value) Object(read func(Object)) {
	d := v.doc
	if !v.expect('{', "an object") {
		return
	}
	o := Object{doc: d, start: len(d.members), depth: v.enter()}
	v.json().ForEach(func(name, value gjson.Result) bool {
		d.members = append(d.members, member{name: name.Str, raw: value.Raw, at: value.Index})
		return len(d.members)-o.start < maxMembers
	})
	o.end = len(d.members)
	o.read(read)
	d.members = d.members[:o.start]
}

// read runs a reader and then looks for members it left. Such a one outranks
// the reader's own faults: a misspelt field is why a required one is missing.
func (o Object) read(read func(Object)) {
	d := o.doc
	earlier, base := d.fault, len(d.asked)
	read(o)
	known := d.asked[base:]
	d.asked = d.asked[:base]
	left := slices.IndexFunc(d.members[o.start:o.end], func(m member) bool { return !m.taken })
	if left < 0 || earlier != nil {
		return
	}
	d.fault = nil
	name := d.members[o.start+left].name
	if slices.Contains(known, name) {
		o.value(name).Refuse("this %s is given more than once", d.noun)
	} else {
		o.value(name).Refuse("unknown %s %.64q; %s", d.noun, name, hint(name, known))
	}
}

// Get returns a field, given or not.
func (o Object) Get(name string) Value {
	o.doc.asked = append(o.doc.asked, name)
	return o.take(name)
}

// Has reports whether a field is given, without asking for it.
func (o Object) Has(name string) bool {
	return slices.ContainsFunc(o.doc.members[o.start:o.end], func(m member) bool { return m.name == name && m.raw != "null" })
}

// Need returns a field, and makes it a fault that it is missing or null.
func (o Object) Need(name string) Value {
	v := o.Get(name)
	if !v.Given() {
		v.Refuse("the %s %q is required", o.doc.noun, name)
	}
	return v
}

// Forbid refuses fields that have a meaning elsewhere; the reason follows the field's name in the message.
// It costs next to nothing once every member has been asked for.
func (o Object) Forbid(reason string, names ...string) {
	for i := o.start; i < o.end; i++ {
		m := &o.doc.members[i]
		if m.taken || !slices.Contains(names, m.name) {
			continue
		}
		if m.taken = true; m.raw != "null" {
			o.value(m.name).Refuse("%q %s", m.name, reason)
		}
	}
}

// Refuse records a fault in the object as a whole.
func (o Object) Refuse(format string, args ...any) {
	if o.doc.fault == nil {
		o.doc.fault = job.ErrInvalid.Problem(spell(o.doc.path[:o.depth]), format, args...)
	}
}

func (o Object) take(name string) Value {
	v := o.value(name)
	for i := o.start; i < o.end; i++ {
		if m := &o.doc.members[i]; m.name == name {
			m.taken, v.raw, v.at = true, m.raw, m.at
			break
		}
	}
	return v
}

func (o Object) value(name string) Value {
	return Value{doc: o.doc, step: step{name: name}, depth: o.depth}
}

// spell writes a path as "jobs[3].run_at".
func spell(path []step) string {
	var b strings.Builder
	for i, s := range path {
		switch {
		case s.item > 0:
			b.WriteString("[" + strconv.Itoa(s.item-1) + "]")
		case i > 0:
			b.WriteString("." + clip(s.name))
		default:
			b.WriteString(clip(s.name))
		}
	}
	return b.String()
}

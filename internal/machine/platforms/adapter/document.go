package adapter

import (
	"encoding/json"
	"reflect"

	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// Document is a status, of which only the fields that are asked for are decoded or touched.
type Document struct {
	stored  json.RawMessage
	fields  jsondoc.Fields
	changed bool
}

func documentOf(stored json.RawMessage) *Document {
	return &Document{stored: stored, fields: jsondoc.Lenient[jsondoc.Fields](stored)}
}

// bytes returns the very bytes that are stored, unless a field has changed.
func (d *Document) bytes() json.RawMessage {
	if !d.changed {
		return d.stored
	}
	return jsondoc.Encode(d.fields)
}

// Get returns a field, or the zero value.
func Get[T any](d *Document, name string) (value T) {
	if raw := d.fields[name]; raw != nil {
		value = jsondoc.Lenient[T](raw)
	}
	return value
}

// Set writes a field, and removes it for the zero value. With no name it does nothing.
func Set[T any](d *Document, name string, value T) {
	if name == "" || reflect.DeepEqual(Get[T](d, name), value) {
		return
	}
	if d.fields == nil {
		d.fields = jsondoc.Fields{}
	}
	d.fields[name], d.changed = jsondoc.Encode(value), true
	if reflect.ValueOf(value).IsZero() {
		delete(d.fields, name)
	}
}

package lean

import (
	"hash/maphash"
	"reflect"
	"sync"
)

// slots is far more than the distinct values that a fleet's objects have in common.
const slots = 1 << 12

// sharer remembers a fixed number of recent values, so unlike package unique it costs nothing for those that occur once.
type sharer struct {
	mu        sync.Mutex
	texts     [slots]string
	documents [slots][]byte
}

var (
	recent sharer
	seed   = maphash.MakeSeed()
)

// Share is a cache's Transform that makes objects share their equal strings and raw documents,
// as the Machines of a set mostly can. What it has seen must not be changed afterwards.
func Share(object any) (any, error) {
	recent.mu.Lock()
	defer recent.mu.Unlock()
	recent.walk(reflect.ValueOf(object))
	return object, nil
}

var textMap = reflect.TypeFor[map[string]string]()

func (s *sharer) walk(value reflect.Value) {
	switch kind := value.Kind(); {
	case kind == reflect.Pointer && !value.IsNil():
		s.walk(value.Elem())
	case !value.CanSet():
	case kind == reflect.String && value.Len() > 0:
		value.SetString(s.text(value.String()))
	case kind == reflect.Struct:
		for i := range value.NumField() { //nolint:modernize // Fields would describe each field too.
			s.walk(value.Field(i))
		}
	case kind == reflect.Slice && value.Type().Elem().Kind() == reflect.Uint8:
		value.SetBytes(s.document(value.Bytes()))
	case kind == reflect.Slice:
		for i := range value.Len() {
			s.walk(value.Index(i))
		}
	case kind == reflect.Map && value.Type() == textMap:
		entries, _ := reflect.TypeAssert[map[string]string](value)
		for key, entry := range entries {
			entries[s.text(key)] = s.text(entry)
		}
	}
}

func (s *sharer) text(text string) string {
	slot := &s.texts[maphash.String(seed, text)%slots]
	if *slot != text {
		*slot = text
	}
	return *slot
}

func (s *sharer) document(document []byte) []byte {
	if len(document) == 0 {
		return document
	}
	slot := &s.documents[maphash.Bytes(seed, document)%slots]
	if string(*slot) != string(document) {
		*slot = document
	}
	return *slot
}

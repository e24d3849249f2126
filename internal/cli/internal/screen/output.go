package screen

import (
	"encoding/json"
	"io"

	"github.com/spf13/cobra"
	"sigs.k8s.io/yaml"

	"github.com/keelson-operator/keelson/internal/cli/internal/cmdline"
	"github.com/keelson-operator/keelson/internal/jsondoc"
)

// The values of -o. Without one, long lists are cut short.
const (
	outputWide = "wide"
	outputJSON = "json"
	outputYAML = "yaml"
)

// Output is the flag -o.
type Output struct{ cmdline.Choice }

// AddFlag adds it.
func (o *Output) AddFlag(command *cobra.Command) {
	o.Choice.AddFlag(command, "output", "o", "output format", outputWide, outputJSON, outputYAML)
}

// ForScripts reports whether JSON or YAML is wanted.
func (o Output) ForScripts() bool { return o.Value == outputJSON || o.Value == outputYAML }

// Encode prints a value in the format of -o.
func Encode[T any](out io.Writer, output Output, value T) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if text = append(jsondoc.Printable(text), '\n'); err == nil && output.Value == outputYAML {
		text, err = yaml.JSONToYAML(text)
		text = append([]byte("---\n"), text...)
	}
	if err == nil {
		_, err = out.Write(text)
	}
	return err
}

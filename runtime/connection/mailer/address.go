package mailer

import (
	"strings"

	"github.com/weirflow/weir/dsl/value"
)

// AsAddresses reads one address or a list of them, and leaves out what is empty.
func AsAddresses(v value.Value) ([]string, error) {
	items := value.List{v}
	switch v.(type) {
	case value.List, value.Nodes:
		items, _ = value.AsList(v)
	}
	var addresses []string
	for _, item := range items {
		if value.IsEmpty(item) {
			continue
		}
		text, err := value.AsText(item)
		if err != nil {
			return nil, err
		}
		addresses = append(addresses, strings.TrimSpace(text))
	}
	return addresses, nil
}

// CheckAddresses names the first text that is not a mail address.
func CheckAddresses(texts []string) error {
	if _, bad := parseAddresses(texts); len(bad) > 0 {
		return value.Errorf(BadAddress, "%s is not one mail address; write several as a list", value.Quote(bad[0].Address))
	}
	return nil
}

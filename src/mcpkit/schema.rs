//! JSON Schemas: derived from types in the plain form that agents' clients accept, and enforced.

use schemars::JsonSchema;
use schemars::generate::SchemaSettings;
use schemars::transform::{ReplaceBoolSchemas, RestrictFormats};
use serde_json::{Value, json};

/// Enough for a caller to correct itself, however much is wrong.
const FAULTS_SHOWN: usize = 5;

/// A schema of an object, ready to validate with.
pub(super) struct Schema {
    pub json: Value,
    validator: jsonschema::Validator,
}

impl Schema {
    pub fn compile(json: Value) -> Result<Schema, String> {
        // One schema of another type makes older clients refuse the whole list of tools.
        if json["type"] != "object" {
            return Err(r#"must have "type": "object""#.into());
        }
        // The handshake revisions take only objects here, though JSON Schema has `true` and `false`.
        let mut properties = json["properties"].as_object().into_iter().flatten();
        if let Some((name, _)) = properties.find(|(_, schema)| schema.is_boolean()) {
            return Err(format!("must describe `{name}` with an object, such as {{}}"));
        }
        let validator =
            jsonschema::validator_for(&json).map_err(|error| format!("is invalid: {error}"))?;
        Ok(Schema { json, validator })
    }

    pub fn check(&self, value: &Value) -> Result<(), String> {
        let describe = |error: jsonschema::ValidationError<'_>| {
            // Masked, or the message would repeat a value of any size.
            match error.instance_path().as_str().strip_prefix('/') {
                Some(path) => format!("`{path}`: {}", error.masked()),
                None => error.masked().to_string(),
            }
        };
        let faults: Vec<_> =
            self.validator.iter_errors(value).take(FAULTS_SHOWN).map(describe).collect();
        if faults.is_empty() { Ok(()) } else { Err(faults.join("; ")) }
    }
}

/// Closed, so that a misspelt optional argument is an error and is not silently ignored.
pub(super) fn of_arguments<T: JsonSchema>() -> Value {
    let mut schema = derive::<T>(SchemaSettings::draft2020_12().for_deserialize());
    // A flattened enum keeps its fields in subschemas, where `additionalProperties` cannot see them.
    let is_flat = ["allOf", "anyOf", "oneOf"].iter().all(|key| schema.get(key).is_none());
    if let Some(fields) = schema.as_object_mut().filter(|_| is_flat) {
        fields.entry("properties").or_insert(json!({}));
        fields.entry("additionalProperties").or_insert(json!(false));
    }
    schema
}

pub(super) fn of_result<T: JsonSchema>() -> Value {
    derive::<T>(SchemaSettings::draft2020_12().for_serialize())
}

fn derive<T: JsonSchema>(settings: SchemaSettings) -> Value {
    let mut object_schemas_only = ReplaceBoolSchemas::default();
    object_schemas_only.skip_additional_properties = true;
    let mut schema = settings
        .with(|settings| settings.inline_subschemas = true)
        .with_transform(object_schemas_only)
        // Validators warn of Rust's formats, such as `uint32`.
        .with_transform(RestrictFormats::default())
        .into_generator()
        .into_root_schema_for::<T>();
    // The dialect is the protocol's default, and the tool has a name and description of its own.
    for key in ["$schema", "title", "description"] {
        schema.remove(key);
    }
    schema.to_value()
}

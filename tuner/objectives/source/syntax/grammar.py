"""What the node types of tree-sitter's seven grammars stand for."""


def _types(names: str) -> frozenset[str]:
    return frozenset(names.split())


NUMBERS = _types(
    """number_literal user_defined_literal integer_literal float_literal integer float real_literal
    decimal_integer_literal decimal_floating_point_literal hex_integer_literal int_literal
    true false boolean_literal"""
)
STRINGS = _types("string_literal string interpreted_string_literal raw_string_literal")
NAMES = _types(
    """identifier field_identifier qualified_identifier scoped_identifier template_function
    generic_name implicit_parameter"""
)
FIELDS = _types(
    "field_expression attribute field_access member_access_expression selector_expression"
)
INDEXES = _types(
    "subscript_expression index_expression subscript array_access element_access_expression"
)
CALLS = _types(
    """call_expression call method_invocation invocation_expression new_expression
    object_creation_expression implicit_object_creation_expression compound_literal_expression
    struct_expression composite_literal explicit_constructor_invocation"""
)
KEYWORDS = _types("keyword_argument pair keyed_element initializer_pair field_initializer")
BINARIES = _types("binary_expression binary_operator boolean_operator comparison_operator")
UNARIES = _types(
    """unary_expression unary_operator prefix_unary_expression postfix_unary_expression
    update_expression inc_statement pointer_expression"""
)
CASTS = _types("cast_expression type_cast_expression")
LISTS = _types(
    """initializer_list tuple_expression array_expression list tuple expression_list pattern_list
    tuple_pattern array_initializer initializer_expression literal_value collection_expression
    dictionary"""
)
RANGES = _types("range_expression range_pattern relational_pattern")
CHOICES = _types(
    """if_statement if_expression conditional_expression ternary_expression elif_clause
    match_expression switch_expression"""
)
BLOCKS = _types(
    """compound_statement block constructor_body statement_list match_arm switch_expression_arm
    condition_clause case_statement"""
)
ASSIGNMENTS = _types(
    """assignment_expression compound_assignment_expr assignment augmented_assignment
    assignment_statement named_expression"""
)
RETURNS = _types("return_statement return_expression")
LOOPS = _types(
    """for_statement while_statement do_statement for_range_loop enhanced_for_statement
    foreach_statement for_expression while_expression loop_expression"""
)
FUNCTIONS = _types(
    """function_definition function_item function_declaration method_declaration
    constructor_declaration local_function_statement lambda_expression closure_expression lambda
    func_literal"""
)
CLASSES = _types(
    """struct_specifier class_specifier struct_item impl_item trait_item class_definition
    class_declaration struct_declaration record_declaration type_spec"""
)
# A type, and several declarators that may have values.
DECLARATIONS = _types(
    """declaration field_declaration local_variable_declaration variable_declaration
    parameter_declaration optional_parameter_declaration constant_declaration"""
)
# A pattern or some names, perhaps with a type and a value.
BINDINGS = _types(
    """let_declaration let_condition const_item static_item const_spec var_spec parameter
    short_var_declaration formal_parameter default_parameter typed_default_parameter
    typed_parameter property_declaration declaration_expression"""
)
# Their last child stands for them.
WRAPPERS = _types(
    """parenthesized_expression expression_statement else_clause unsafe_block try_expression
    reference_expression literal_element arrow_expression_clause equals_value_clause
    array_creation_expression implicit_array_creation_expression expression_element
    decorated_definition"""
)
IGNORED = _types(
    """comment line_comment block_comment attribute_item inner_attribute_item use_declaration
    import_statement import_from_statement import_declaration using_directive using_declaration
    self_parameter mutable_specifier modifiers modifier template_parameter_list
    static_assert_declaration"""
)

// Stan's grammar, with the arrays of before 2.33. It is a little wider than the language, so that
// the checker can say what is wrong.

%require "3.8"
%language "c++"
%expect 0
%define api.namespace {tracery::detail::stan_grammar}
%define api.parser.class {Parser}
%define api.value.type variant
%define api.value.automove
%define api.token.constructor
%define api.token.prefix {T_}
%define api.location.type {tracery::detail::Span}
%define parse.error custom
%define parse.lac full
%locations
%param {Reader& reader}

%code requires {
#include "syntax/declarations.h"

namespace tracery::detail::inline stan {
class Reader;
}
}

%code {
#include "syntax/reader.h"

namespace tracery::detail::stan_grammar {

static Parser::symbol_type yylex(Reader& reader) { return reader.next(); }

using E = Expr::Kind;
using S = Stmt::Kind;

template <class T>
static std::vector<T> appended(std::vector<T> list, T last) {
  list.push_back(std::move(last));
  return list;
}

template <class T>
static std::vector<T> prepended(T first, std::vector<T> list) {
  list.insert(list.begin(), std::move(first));
  return list;
}

static Expr binary(const char* name, const Span& span, Expr left, Expr right) {
  return make_call(name, span, list_of(std::move(left), std::move(right)));
}

}
}

%token END 0 "the end of the file"
%token <std::string> NAME "a name" TYPE "a type" STRING "a string" COMPOUND "an assignment"
%token <double> INTEGER "an integer" REAL "a number" MEMBER "a tuple's member"
%token FUNCTIONS "'functions'" DATA "'data'" TRANSFORMED "'transformed'" PARAMETERS "'parameters'"
%token MODEL "'model'" GENERATED "'generated'" QUANTITIES "'quantities'"
%token ARRAY "'array'" TUPLE "'tuple'" VOID "'void'" TARGET "'target'" PROFILE "'profile'"
%token IF "'if'" ELSE "'else'" FOR "'for'" IN "'in'" WHILE "'while'"
%token BREAK "'break'" CONTINUE "'continue'" RETURN "'return'"
%token SEMICOLON "';'" COMMA "','" BAR "'|'" ASSIGN "'='" TILDE "'~'" COLON "':'"
%token OPEN "'('" CLOSE "')'" OPEN_SQUARE "'['" CLOSE_SQUARE "']'"
%token OPEN_BRACE "'{'" CLOSE_BRACE "'}'" LESS "'<'" GREATER "'>'"
// The operators, which messages leave out of what is expected.
%token QUESTION "'?'" OR "'||'" AND "'&&'" EQUAL "'=='" UNEQUAL "'!='" AT_MOST "'<='" AT_LEAST "'>='"
%token PLUS "'+'" MINUS "'-'" TIMES "'*'" DIVIDE "'/'" MODULO "'%'" DOT_TIMES "'.*'"
%token DOT_DIVIDE "'./'" LEFT_DIVIDE "'\\'" INT_DIVIDE "'%/%'" NOT "'!'" POWER "'^'"
%token DOT_POWER "'.^'" TRANSPOSE "a transpose"

%precedence THEN
%precedence ELSE
%right QUESTION COLON
%left OR
%left AND
%left EQUAL UNEQUAL
%left LESS AT_MOST GREATER AT_LEAST
%left PLUS MINUS
%left TIMES DIVIDE MODULO DOT_TIMES DOT_DIVIDE
%left LEFT_DIVIDE INT_DIVIDE
%precedence UNARY
%right POWER DOT_POWER

%type <BlockName> block_name
%type <Function> signature
%type <std::vector<Argument>> arguments some_arguments
%type <Argument> argument
%type <StanType> unsized unsized_element
%type <std::vector<StanType>> unsized_members
%type <int> commas
%type <SizedType> sized sized_element bounds some_bounds
%type <std::vector<SizedType>> sized_members
%type <Stmt> statement braces declarator
%type <std::vector<Stmt>> statements items declarators
%type <Expr> expression arithmetic postfix optional index
%type <std::vector<Expr>> expressions some_expressions indices sizes truncation

%%

program: %empty | program block;

block:
  FUNCTIONS { reader.open_block(BlockName::functions, @1); } OPEN_BRACE functions CLOSE_BRACE
| block_name OPEN_BRACE CLOSE_BRACE { reader.open_block($1, @1); }
| block_name OPEN_BRACE statements CLOSE_BRACE { reader.open_block($1, @1) = $3; };

block_name:
  DATA { $$ = BlockName::data; }
| TRANSFORMED DATA { $$ = BlockName::transformed_data; }
| PARAMETERS { $$ = BlockName::parameters; }
| TRANSFORMED PARAMETERS { $$ = BlockName::transformed_parameters; }
| MODEL { $$ = BlockName::model; }
| GENERATED QUANTITIES { $$ = BlockName::generated_quantities; };

functions:
  %empty
| functions signature SEMICOLON { reader.tree().functions.push_back($2); }
| functions signature braces {
    Function& function = reader.tree().functions.emplace_back($2);
    function.is_defined = true;
    function.body = $3;
  };

signature:
  unsized NAME OPEN arguments CLOSE { $$ = {@2, $2, $1, $4}; }
| VOID NAME OPEN arguments CLOSE { $$ = {@2, $2, {}, $4}; };

arguments: %empty {} | some_arguments { $$ = $1; };
some_arguments:
  argument { $$ = list_of($1); }
| some_arguments COMMA argument { $$ = appended($1, $3); };
argument:
  unsized NAME { $$ = {@2, $2, $1}; }
| DATA unsized NAME { $$ = {@3, $3, $2}; };

unsized:
  unsized_element { $$ = $1; }
| unsized_element OPEN_SQUARE commas CLOSE_SQUARE { $$ = checked_rank(@$, $1.in_array($3)); }
| ARRAY OPEN_SQUARE commas CLOSE_SQUARE unsized_element { $$ = checked_rank(@$, $5.in_array($3)); };
unsized_element:
  TYPE { $$ = unsized_type(@1, $1); }
| TUPLE OPEN unsized_members CLOSE { $$ = checked_rank(@$, {Base::tuple, 0, $3}); };
unsized_members:
  unsized COMMA unsized { $$ = list_of($1, $3); }
| unsized_members COMMA unsized { $$ = appended($1, $3); };
commas: %empty { $$ = 1; } | commas COMMA { $$ = $1 + 1; };

sized:
  sized_element { $$ = $1; }
| ARRAY OPEN_SQUARE some_expressions CLOSE_SQUARE sized_element { $$ = $5; $$.array_sizes = $3; };
sized_element:
  TYPE bounds sizes { $$ = $2; $$.span = @1; $$.name = $1; $$.sizes = $3; }
| TUPLE OPEN sized_members CLOSE { $$ = sized_tuple(@1, $3); };
sized_members:
  sized COMMA sized { $$ = list_of($1, $3); }
| sized_members COMMA sized { $$ = appended($1, $3); };
bounds: %empty {} | LESS some_bounds GREATER { $$ = $2; };
some_bounds:
  NAME ASSIGN arithmetic { set_bound($$, @1, $1, $3); }
| some_bounds COMMA NAME ASSIGN arithmetic { $$ = $1; set_bound($$, @3, $3, $5); };
sizes: %empty {} | OPEN_SQUARE some_expressions CLOSE_SQUARE { $$ = $2; };

declarators:
  declarator { $$ = list_of($1); }
| declarators COMMA declarator { $$ = appended($1, $3); };
declarator:
  NAME sizes { $$ = declarator(@1, $1, $2, {}); }
| NAME sizes ASSIGN expression { $$ = declarator(@1, $1, $2, list_of($4)); };

statements:
  items { $$ = $1; }
| statements items { $$ = $1; for (Stmt& item : std::vector<Stmt>($2)) $$.push_back(std::move(item)); };
items:
  statement { $$ = list_of($1); }
| sized declarators SEMICOLON { $$ = declarations($1, $2); };

braces:
  OPEN_BRACE CLOSE_BRACE { $$ = make_stmt(S::block, @$); }
| OPEN_BRACE statements CLOSE_BRACE { $$ = make_stmt(S::block, @$, {}, $2); };

statement:
  braces { $$ = $1; }
| PROFILE OPEN STRING CLOSE braces { $$ = $5; }
| SEMICOLON { $$ = make_stmt(S::block, @$); }
| expression SEMICOLON { $$ = make_stmt(S::call, @$, list_of($1)); }
| expression ASSIGN expression SEMICOLON { $$ = make_stmt(S::assignment, @$, list_of($1, $3), {}, "="); }
| expression COMPOUND expression SEMICOLON { $$ = make_stmt(S::assignment, @$, list_of($1, $3), {}, $2); }
| TARGET COMPOUND expression SEMICOLON { $$ = make_stmt(S::increment, @$, list_of($3), {}, $2); }
| expression TILDE NAME OPEN expressions CLOSE truncation SEMICOLON {
    Expr density = make_call($3, {@3.begin, @6.end}, prepended($1, $5));
    $$ = make_stmt(S::tilde, @$, prepended(std::move(density), $7));
  }
| IF OPEN expression CLOSE statement %prec THEN { $$ = make_stmt(S::if_else, @$, list_of($3), list_of($5)); }
| IF OPEN expression CLOSE statement ELSE statement { $$ = make_stmt(S::if_else, @$, list_of($3), list_of($5, $7)); }
| WHILE OPEN expression CLOSE statement { $$ = make_stmt(S::while_loop, @$, list_of($3), list_of($5)); }
| FOR OPEN NAME IN expression COLON expression CLOSE statement {
    $$ = make_stmt(S::for_range, @$, list_of($5, $7), list_of($9), $3);
  }
| FOR OPEN NAME IN expression CLOSE statement { $$ = make_stmt(S::for_each, @$, list_of($5), list_of($7), $3); }
| BREAK SEMICOLON { $$ = make_stmt(S::break_loop, @$); }
| CONTINUE SEMICOLON { $$ = make_stmt(S::continue_loop, @$); }
| RETURN SEMICOLON { $$ = make_stmt(S::return_value, @$); }
| RETURN expression SEMICOLON { $$ = make_stmt(S::return_value, @$, list_of($2)); };

truncation:
  %empty {}
| NAME { if ($1 != "T") reader.fail_before(@1, "';' or a truncation T[lower, upper]"); }
  OPEN_SQUARE optional COMMA optional CLOSE_SQUARE { $$ = list_of($4, $6); };

expression:
  arithmetic { $$ = $1; }
| expression QUESTION expression COLON expression { $$ = make_expr(E::conditional, @$, list_of($1, $3, $5)); }
| expression OR expression { $$ = make_expr(E::either, @$, list_of($1, $3)); }
| expression AND expression { $$ = make_expr(E::both, @$, list_of($1, $3)); }
| expression EQUAL expression { $$ = binary("==", @$, $1, $3); }
| expression UNEQUAL expression { $$ = binary("!=", @$, $1, $3); }
| expression LESS expression { $$ = binary("<", @$, $1, $3); }
| expression AT_MOST expression { $$ = binary("<=", @$, $1, $3); }
| expression GREATER expression { $$ = binary(">", @$, $1, $3); }
| expression AT_LEAST expression { $$ = binary(">=", @$, $1, $3); };

// A bound is one of these, so that the '>' after it is no comparison.
arithmetic:
  postfix { $$ = $1; }
| arithmetic PLUS arithmetic { $$ = binary("+", @$, $1, $3); }
| arithmetic MINUS arithmetic { $$ = binary("-", @$, $1, $3); }
| arithmetic TIMES arithmetic { $$ = binary("*", @$, $1, $3); }
| arithmetic DIVIDE arithmetic { $$ = binary("/", @$, $1, $3); }
| arithmetic MODULO arithmetic { $$ = binary("%", @$, $1, $3); }
| arithmetic DOT_TIMES arithmetic { $$ = binary(".*", @$, $1, $3); }
| arithmetic DOT_DIVIDE arithmetic { $$ = binary("./", @$, $1, $3); }
| arithmetic LEFT_DIVIDE arithmetic { $$ = binary("\\", @$, $1, $3); }
| arithmetic INT_DIVIDE arithmetic { $$ = binary("%/%", @$, $1, $3); }
| arithmetic POWER arithmetic { $$ = binary("^", @$, $1, $3); }
| arithmetic DOT_POWER arithmetic { $$ = binary(".^", @$, $1, $3); }
| MINUS arithmetic %prec UNARY { $$ = make_call("-", @$, list_of($2)); }
| PLUS arithmetic %prec UNARY { $$ = make_call("+", @$, list_of($2)); }
| NOT arithmetic %prec UNARY { $$ = make_call("!", @$, list_of($2)); };

postfix:
  INTEGER { $$ = make_number(E::integer, @$, $1); }
| REAL { $$ = make_number(E::real, @$, $1); }
| STRING { $$ = make_expr(E::string, @$, {}, $1); }
| NAME { $$ = make_expr(E::variable, @$, {}, $1); }
| NAME OPEN expressions CLOSE { $$ = make_call($1, @$, $3); }
| NAME OPEN expression BAR expressions CLOSE { $$ = make_call($1, @$, prepended($3, $5)); }
| TARGET OPEN CLOSE { $$ = make_expr(E::target, @$); }
| OPEN expression CLOSE { $$ = $2; }
| OPEN expression COMMA some_expressions CLOSE { $$ = make_expr(E::tuple, @$, prepended($2, $4)); }
| OPEN_BRACE some_expressions CLOSE_BRACE { $$ = make_expr(E::array, @$, $2); }
| OPEN_SQUARE expressions CLOSE_SQUARE { $$ = make_expr(E::row, @$, $2); }
| postfix OPEN_SQUARE indices CLOSE_SQUARE { $$ = make_expr(E::index, @$, prepended($1, $3)); }
| postfix MEMBER { $$ = make_expr(E::member, @$, list_of($1)); $$.number = $2; }
| postfix TRANSPOSE { $$ = make_call("'", @$, list_of($1)); };

optional: %empty { $$.span = @$; } | expression { $$ = $1; };
expressions: %empty {} | some_expressions { $$ = $1; };
some_expressions:
  expression { $$ = list_of($1); }
| some_expressions COMMA expression { $$ = appended($1, $3); };
indices:
  index { $$ = list_of($1); }
| indices COMMA index { $$ = appended($1, $3); };
index:
  optional { $$ = $1; }
| optional COLON optional { $$ = make_expr(E::range, @$, list_of($1, $3)); };

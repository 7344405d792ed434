<?xml version="1.0" encoding="UTF-8"?>
<!-- Columns in Latin-1 to a formatted report, and records from the class path. -->
<beans xmlns="http://www.springframework.org/schema/beans"
    xmlns:batch="http://www.springframework.org/schema/batch"
    xmlns:util="http://www.springframework.org/schema/util"
    xmlns:p="http://www.springframework.org/schema/p"
    xmlns:c="http://www.springframework.org/schema/c"
    xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
    xsi:schemaLocation="
      http://www.springframework.org/schema/beans https://www.springframework.org/schema/beans/spring-beans.xsd
      http://www.springframework.org/schema/batch https://www.springframework.org/schema/batch/spring-batch.xsd
      http://www.springframework.org/schema/util https://www.springframework.org/schema/util/spring-util.xsd">

  <import resource="classpath:common/repository.xml"/>

  <batch:job id="ledgerReport">
    <batch:step id="report" next="customers">
      <batch:tasklet>
        <batch:chunk reader="ledger" writer="reportFile" commit-interval="3"/>
      </batch:tasklet>
    </batch:step>
    <batch:step id="customers">
      <batch:tasklet>
        <batch:chunk reader="customerFile" writer="addressFile" commit-interval="2"/>
      </batch:tasklet>
    </batch:step>
  </batch:job>

  <util:list id="ledgerColumns">
    <value>id</value>
    <value>customer</value>
    <value>quantity</value>
    <value>price</value>
  </util:list>

  <bean id="order" class="shop.Order" scope="prototype"/>

  <bean id="ledger" class="org.springframework.batch.item.file.FlatFileItemReader"
      p:resource="file:in/ledger.txt" p:encoding="ISO-8859-1" p:linesToSkip="1" p:comments="--">
    <property name="lineMapper">
      <bean class="org.springframework.batch.item.file.mapping.DefaultLineMapper">
        <property name="lineTokenizer">
          <bean class="org.springframework.batch.item.file.transform.FixedLengthTokenizer"
              p:names-ref="ledgerColumns" p:columns="1-4,5-14,15-17,18-25"/>
        </property>
        <property name="fieldSetMapper">
          <bean class="org.springframework.batch.item.file.mapping.BeanWrapperFieldSetMapper" p:prototypeBeanName="order"/>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="reportFile" class="org.springframework.batch.item.file.FlatFileItemWriter" scope="step"
      p:resource="file:out/report-#{jobParameters['year']}.txt" p:lineSeparator="&#13;&#10;">
    <property name="lineAggregator">
      <bean class="org.springframework.batch.item.file.transform.FormatterLineAggregator" p:format="%05d %-10s|%4d x %9.2f">
        <property name="fieldExtractor">
          <bean class="org.springframework.batch.item.file.transform.BeanWrapperFieldExtractor" p:names-ref="ledgerColumns"/>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="customerFile" class="org.springframework.batch.item.file.FlatFileItemReader" p:resource="classpath:common/customers.tsv">
    <property name="lineMapper">
      <bean class="org.springframework.batch.item.file.mapping.DefaultLineMapper">
        <property name="lineTokenizer">
          <bean class="org.springframework.batch.item.file.transform.DelimitedLineTokenizer" p:names="name,city">
            <property name="delimiter">
              <util:constant static-field="org.springframework.batch.item.file.transform.DelimitedLineTokenizer.DELIMITER_TAB"/>
            </property>
          </bean>
        </property>
        <property name="fieldSetMapper">
          <bean class="org.springframework.batch.item.file.mapping.RecordFieldSetMapper" c:_0="shop.Customer"/>
        </property>
      </bean>
    </property>
  </bean>

  <bean id="addressFile" class="org.springframework.batch.item.file.FlatFileItemWriter" p:resource="file:out/addresses.csv">
    <property name="lineAggregator">
      <bean class="org.springframework.batch.item.file.transform.DelimitedLineAggregator" p:quoteCharacter="&quot;">
        <property name="fieldExtractor">
          <bean class="org.springframework.batch.item.file.transform.RecordFieldExtractor" p:names="city,name">
            <constructor-arg value="shop.Customer"/>
          </bean>
        </property>
      </bean>
    </property>
  </bean>
</beans>
